#include "tests/support/support.h"

#include <cstdlib>
#include <sstream>

#include "common/process.h"

namespace gourmet::testing {

Scratch::Scratch() {
  // The space and the quote check that paths stay text everywhere.
  std::string pattern = fs::temp_directory_path() / "gourmet's test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const fs::path& name, std::string_view content) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  write_file_atomically(file, content);
  return file;
}

fs::path source_folder() { return GOURMET_SOURCE_DIR; }

std::string program(const std::string& name) { return program_folder().parent_path() / "bin" / name; }

fs::path shared_data(const std::string& name) { return source_folder().parent_path() / "shared/data" / name; }

fs::path oracle_python() { return source_folder() / ".deps/oracles/bin/python"; }

Outcome run(const std::vector<std::string>& command, std::string_view input) {
  const Scratch streams;
  const int status =
      Process(command, {.input = streams.write("in", input), .output = streams / "out", .errors = streams / "err"})
          .wait();
  // mpirun ends its notice of an abort with a zero byte, past which a regular expression would not look.
  std::string errors = read_file(streams / "err");
  std::erase(errors, '\0');
  return {status, read_file(streams / "out"), errors};
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

std::map<std::string, std::string> checksums_in(const fs::path& folder) {
  std::map<std::string, std::string> sums;
  for (const fs::path& path : fs::directory_iterator(folder)) sums[path.filename()] = file_checksum(path);
  return sums;
}

}  // namespace gourmet::testing
