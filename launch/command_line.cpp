#include "launch/command_line.h"

#include "common/log.h"

namespace gourmet {

bool is_one_of_several_ranks() {
  const char* count = std::getenv("OMPI_COMM_WORLD_SIZE");
  if (count == nullptr && std::getenv("PMIX_RANK") != nullptr) count = std::getenv("SLURM_STEP_NUM_TASKS");
  return count != nullptr && std::string_view(count) != "1";
}

int run_command_line(CLI::App& app, int argc, char** argv) {
  app.set_version_flag("--version", GOURMET_VERSION);
  try {
    app.parse(argc, argv);
    return 0;
  } catch (const CLI::RuntimeError& already_explained) {
    return already_explained.get_exit_code();
  } catch (const CLI::ParseError& error) {
    // Under mpirun every rank has the same command line, and one of them says what is wrong with it.
    const char* rank = std::getenv("PMIX_RANK");
    return rank == nullptr || std::string_view(rank) == "0" ? app.exit(error) : 0;
  } catch (const std::exception& error) {
    log::failure(error);
    return 1;
  }
}

}  // namespace gourmet
