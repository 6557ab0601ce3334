#include "launch/programs.h"

int main(int argc, char** argv) { return gourmet::coordinator_main(argc, argv); }
