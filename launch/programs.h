#pragma once

/// The main functions of the three programs.
namespace gourmet {

int gourmet_main(int argc, char** argv);
int worker_main(int argc, char** argv);
int coordinator_main(int argc, char** argv);

}  // namespace gourmet
