#include "launch/model_arguments.h"

#include "launch/enum_option.h"
#include "worker/parent_model.h"
#include "worker/saved_model.h"

namespace gourmet {

void ModelArguments::add_to(CLI::App& app) {
  app.add_option("MODEL", path, "A run folder, a checkpoint, or an exported or imported model")->required();
  add_enum_option(app, "device", device);
  add_enum_option(app, "precision", precision)->description("int8 is for CPUs");
  app.add_option("--threads", threads, "Default: one for each core")->check(CLI::Range(1, 1024));
}

std::unique_ptr<Transformer> ModelArguments::load() const {
  start_compute(threads > 0 ? threads : available_cores());
  return load_model(path, choose_compute(device, precision, saved_architecture(path).width()));
}

void SearchArguments::add_to(CLI::App& app) {
  app.add_option("--beam", width, "Beam width; 1 is greedy")->check(CLI::Range(1, kWidestBeam))->capture_default_str();
  app.add_option("--length-penalty", length_penalty, "Higher favours longer translations")
      ->check(CLI::Range(0.0, 10.0))
      ->capture_default_str();
  app.add_option("--pivot", pivot, "Translate into this language first, and on from there")->type_name("LANG");
}

CLI::Option* LanguageArguments::add_to(CLI::App& app) {
  app.add_option("--from", from, "Source language; few models need it, and those ask for it")->type_name("LANG");
  return app.add_option("--to", to, "Target language")->type_name("LANG");
}

Language LanguageArguments::source(const Transformer& model) const {
  const Vocabulary& vocabulary = model.vocabulary();
  const auto is_rewritten = [&](const std::string& code) { return vocabulary.transliteration(code).changes_text(); };
  if (from.empty() && (model.needs_source_language() || std::ranges::any_of(vocabulary.languages(), is_rewritten)))
    throw UserError("this model must be told the source language; give --from");
  const bool takes_any = vocabulary.can_read(from) && !vocabulary.find_language(from) && !model.needs_source_language();
  return from.empty() || takes_any ? 0 : vocabulary.language(from);
}

}  // namespace gourmet
