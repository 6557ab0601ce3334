#include "worker/back_translation.h"

#include "models/device_memory.h"
#include "worker/saved_model.h"

namespace gourmet {

BackTranslator::Generator::Generator(const Transformer& model, const Corpus& corpus)
    : vocabulary(model.vocabulary()),
      translator(
          model,
          {.search = {.width = 1}, .length_ratio = 2, .max_length = std::min(corpus.max_length(), kMostPositions)}),
      in(corpus.vocabulary(), vocabulary),
      out(vocabulary, corpus.vocabulary()) {}

BackTranslator::BackTranslator(const Transformer& teacher, const Corpus& corpus, std::span<const TaskConfig> tasks)
    : corpus_(corpus), compute_(teacher.parameters().compute()) {
  for (const TaskConfig& task : tasks) paths_.push_back(task.model());
  generators_.try_emplace("", teacher, corpus);
}

BackTranslator::Generator& BackTranslator::generator(const std::string& path) {
  if (const auto found = generators_.find(path); found != generators_.end()) return found->second;
  with_enough_memory([&] { loaded_.push_back(load_model(path, compute_)); });
  return generators_.try_emplace(path, *loaded_.back(), corpus_).first->second;
}

int64_t BackTranslator::complete(std::span<DealtExample> examples) {
  std::map<std::string_view, std::vector<DealtExample*>> awaiting;
  for (DealtExample& example : examples) {
    if (example.awaits_synthesis()) awaiting[paths_.at(example.task)].push_back(&example);
  }
  int64_t made = 0;
  for (const auto& [path, own] : awaiting) made += complete(own, generator(std::string(path)));
  return made;
}

int64_t BackTranslator::complete(std::span<DealtExample* const> examples, Generator& generator) const {
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  std::vector<Source> origins;
  for (const DealtExample* example : examples) {
    const Direction& text = corpus_.training_texts()[example->direction];
    const bool from_target = example->synthesis == Synthesis::source_from_target;
    const std::string& from = codes[from_target ? text.target() : text.source()];
    Tokens tokens = from_target ? text.target_tokens(example->sentence) : text.source_tokens(example->sentence);
    origins.push_back({.tokens = fitted(generator.in.source(std::move(tokens), from)),
                       .target_language = generator.vocabulary.language(codes[example->language]),
                       .language = generator.vocabulary.find_language(from).value_or(0)});
  }
  std::vector<Translation> translations = generator.translator.translate(origins);
  int64_t made = 0;
  for (size_t i = 0; i < examples.size(); ++i) {
    Tokens& tokens = examples[i]->synthetic =
        generator.out.target(std::move(translations[i].tokens), codes[examples[i]->language]);
    // In other pieces, it may have become too long, or nothing.
    tokens.resize(std::clamp<size_t>(tokens.size(), 1, corpus_.max_length()), corpus_.vocabulary().unknown());
    made += std::ssize(tokens);
  }
  return made;
}

}  // namespace gourmet
