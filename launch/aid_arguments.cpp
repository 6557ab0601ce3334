#include "launch/aid_arguments.h"

#include "common/errors.h"

namespace gourmet {

void AidArguments::add_needs_to(CLI::App& app) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* help) {
    return app.add_option(name, value, help)->type_name(type)->allow_extra_args(false)->group("AIDS");
  };
  add("--lexicon", options_.lexicons, "FILE", "A dictionary, for a model that was trained to consult one");
  add("--lm", options_.language_model, "MODEL", "A language model to fuse with");
  add("--second-file", second_file_, "FILE", "For a multi-source model: each source, a tab, another system's output");
  add("--second-command", second_command_, "COMMAND", "Or that system, as in 'apertium -u br-fr'; no shell reads it")
      ->excludes("--second-file");
}

void AidArguments::add_to(CLI::App& app) {
  app.add_option("--terms", options_.terms, "Translate these terms so: on each line a term, a tab and its translation")
      ->type_name("FILE")
      ->allow_extra_args(false)
      ->group("AIDS");
  app.add_option("--terms-by", terms_by_, "Default: constraints, and inline too if the model has learnt that")
      ->check(CLI::IsMember({"constraints", "inline", "nothing"}))
      ->needs("--terms")
      ->group("AIDS");
  add_needs_to(app);
  app.add_option("--lm-weight", options_.language_model_weight,
                 "The language model's share in shallow fusion. Default: 0.1")
      ->check(CLI::Range(0.0, 1.0))
      ->needs("--lm")
      ->group("AIDS");
  app.get_option("--pivot")->excludes("--terms", "--lexicon", "--second-file", "--second-command");
  beam_ = app.get_option("--beam");
}

std::unique_ptr<Aids> AidArguments::open(const Transformer& model) const {
  const ModelConfig& config = model.config();
  const bool reads_terms = config.terms() != ModelConfig::TERMS_NONE;
  if (terms_by_ == "inline" && !reads_terms)
    throw UserError("this model has not learnt inline terms; train it with a `terms` task, or leave --terms-by out");
  if (!options_.lexicons.empty() && config.lexicon() == ModelConfig::LEXICON_NONE)
    throw UserError("this model has not learnt to consult a lexicon; train it with model.lexicon, or use --terms");
  if (config.fusion() && options_.language_model_weight)
    throw UserError("this model was trained with its language model, and so needs no weight; leave --lm-weight out");
  if (beam_ == nullptr && !config.fusion() && !options_.language_model.empty())
    throw UserError("this model was not trained with a language model; leave --lm out");

  AidOptions options = options_;
  options.requires_terms = requires_terms();
  options.marks_terms = reads_terms && (terms_by_.empty() || terms_by_ == "inline");
  if (!options.language_model.empty() && !config.fusion())
    options.language_model_weight = options.language_model_weight.value_or(0.1);
  if (!second_file_.empty()) options.second_sources.emplace_back().set_file(second_file_);
  if (std::vector<std::string> words = CLI::detail::split_up(second_command_); !words.empty()) {
    CLI::detail::remove_quotes(words);
    options.second_sources.emplace_back().mutable_command()->Assign(words.begin(), words.end());
  }
  return std::make_unique<Aids>(model, std::move(options));
}

SearchOptions AidArguments::search(SearchOptions given) const {
  constexpr int kWidthForTerms = 8;
  if (requires_terms() && beam_->empty()) given.width = kWidthForTerms;
  return given;
}

}  // namespace gourmet
