#include "launch/programs.h"

int main(int argc, char** argv) { return gourmet::worker_main(argc, argv); }
