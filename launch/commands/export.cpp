#include "launch/commands/commands.h"
#include "launch/model_arguments.h"
#include "models/formats/formats.h"
#include "worker/saved_model.h"

namespace gourmet::commands {
namespace {

const std::map<std::string, at::ScalarType> kExportTypes{
    {"fp32", at::kFloat}, {"fp16", at::kHalf}, {"bf16", at::kBFloat16}};

struct ExportArguments {
  std::string model;
  std::string format = "safetensors";
  std::string out;
  LanguageArguments languages;
  std::string precision;
  int average = 1;
};

void export_model(const ExportArguments& arguments) {
  const bool own_format = arguments.format == "safetensors";
  if (own_format != arguments.languages.to.empty()) {
    throw UserError("{}", own_format ? "a safetensors model keeps all its languages; leave out --to"
                                     : "a CTranslate2 model is for one target language; give --to");
  }
  // CTranslate2 narrows weights as it loads them, if asked.
  const at::ScalarType type = kExportTypes.at(!arguments.precision.empty() ? arguments.precision
                                              : own_format                 ? "fp16"
                                                                           : "fp32");
  start_compute(available_cores());
  write_folder_atomically(arguments.out, [&](const fs::path& folder) {
    const auto model = arguments.average > 1 ? mean_model(last_checkpoints(arguments.model, arguments.average))
                                             : load_model(arguments.model, {});
    if (own_format) return write_exported_model(*model, folder, type);
    const Vocabulary& vocabulary = model->vocabulary();
    write_ctranslate2_model(*model, arguments.languages.source(*model), arguments.languages.target(vocabulary), folder,
                            type);
  });
  fmt::print("{}\n", arguments.out);
}

}  // namespace

void add_export(CLI::App& app) {
  const auto arguments = std::make_shared<ExportArguments>();
  CLI::App& command = kExport.add_to(app);
  command.add_option("MODEL", arguments->model, "A run folder, a checkpoint, or an exported or imported model")
      ->required();
  command.add_option("--out", arguments->out, "A new or empty folder")->required();
  command.add_option("--format", arguments->format)
      ->check(CLI::IsMember({"safetensors", "ctranslate2"}))
      ->capture_default_str();
  arguments->languages.add_to(command)->description("The target language of a CTranslate2 model");
  command.add_option("--precision", arguments->precision, "Of the weights. Default: fp16, and fp32 for CTranslate2")
      ->check(CLI::IsMember(kExportTypes));
  command.add_option("--average", arguments->average, "The mean of so many of a run's newest checkpoints")
      ->check(CLI::PositiveNumber);
  command.callback([arguments] { export_model(*arguments); });
}

}  // namespace gourmet::commands
