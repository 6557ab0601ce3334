#include "launch/programs.h"

int main(int argc, char** argv) { return gourmet::gourmet_main(argc, argv); }
