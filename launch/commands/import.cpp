#include <fmt/ranges.h>

#include "common/log.h"
#include "launch/commands/commands.h"
#include "models/formats/formats.h"

namespace gourmet::commands {
namespace {

struct ImportArguments {
  std::string folder;
  std::string out;
  std::string to;
};

void import_model(const ImportArguments& arguments) {
  start_compute(available_cores());
  write_folder_atomically(arguments.out, [&](const fs::path& folder) {
    const std::unique_ptr<Transformer> model = read_hugging_face_model(arguments.folder, arguments.to);
    write_exported_model(*model, folder, at::kFloat);
    log::info("{:.1f}M parameters; it translates into: {}", static_cast<double>(model->parameters().count()) / 1e6,
              fmt::join(model->vocabulary().languages(), ", "));
  });
  fmt::print("{}\n", arguments.out);
}

}  // namespace

void add_import(CLI::App& app) {
  const auto arguments = std::make_shared<ImportArguments>();
  CLI::App& command = kImport.add_to(app);
  command.add_option("FOLDER", arguments->folder, "The model's files, as Hugging Face has them")->required();
  command.add_option("--out", arguments->out, "A new or empty folder")->required();
  command.add_option("--to", arguments->to, "The code for the target of an OPUS-MT model that has only one")
      ->type_name("LANG");
  command.callback([arguments] { import_model(*arguments); });
}

}  // namespace gourmet::commands
