#include "worker/back_translation.h"

#include "common/random.h"
#include "models/device_memory.h"
#include "worker/saved_model.h"

namespace gourmet {
namespace {

/// Any of the n best.
Tokens one_of(Translation best, RandomKey key) {
  const uint64_t rank = key.below(best.others.size() + 1);
  return std::move(rank == 0 ? best.tokens : best.others[rank - 1].tokens);
}

}  // namespace

TranslateOptions search_of(const TaskConfig& task, const Corpus& corpus) {
  const int width = std::max(task.beam(), 1);
  const bool samples = task.search() == TaskConfig::SEARCH_SAMPLE || task.search() == TaskConfig::SEARCH_RESTRICTED;
  return {.search = {.width = width, .n_best = task.search() == TaskConfig::SEARCH_N_BEST ? width : 1},
          .length_ratio = 2,
          .max_length = std::min(corpus.max_length(), kMostPositions),
          .sample_above = samples ? std::optional(task.threshold()) : std::nullopt,
          .samples_latent = samples};
}

BackTranslator::Generator::Generator(const Transformer& model, const Corpus& corpus, const TaskConfig& task,
                                     Aids* given)
    : vocabulary(model.vocabulary()),
      aids(given != nullptr ? *given : none.emplace(model, AidOptions())),
      translator(model, aids.added_to(search_of(task, corpus))),
      in(corpus.vocabulary(), vocabulary),
      out(vocabulary, corpus.vocabulary()) {}

BackTranslator::BackTranslator(const Transformer& teacher, const Corpus& corpus, std::span<const TaskConfig> tasks,
                               Aids& aids)
    : teacher_(teacher), corpus_(corpus), tasks_(tasks.begin(), tasks.end()), aids_(aids) {
  std::map<std::tuple<std::string, int, int, double>, int> firsts;
  for (const TaskConfig& task : tasks) {
    const auto [first, is_new] =
        firsts.try_emplace({task.model(), task.search(), task.beam(), task.threshold()}, first_alike_.size());
    first_alike_.push_back(first->second);
  }
}

BackTranslator::Generator& BackTranslator::generator(int task) {
  const std::string& path = tasks_[task].model();
  if (!path.empty() && !models_.contains(path))
    with_enough_memory([&] { models_.emplace(path, load_model(path, teacher_.parameters().compute())); });
  return generators_
      .try_emplace(task, path.empty() ? teacher_ : *models_.at(path), corpus_, tasks_[task],
                   path.empty() ? &aids_ : nullptr)
      .first->second;
}

void BackTranslator::forget_weights() {
  for (auto& [task, generator] : generators_) {
    if (!tasks_[task].has_model()) generator.translator.forget_weights();
  }
}

int64_t BackTranslator::complete(std::span<DealtExample> examples) {
  std::map<int, std::vector<DealtExample*>> awaiting;
  for (DealtExample& example : examples) {
    if (example.awaits_synthesis()) awaiting[first_alike_.at(example.task)].push_back(&example);
  }
  int64_t made = 0;
  for (const auto& [task, own] : awaiting) made += complete(own, generator(task));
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
    origins.push_back(
        {.tokens = fitted(generator.in.source(std::move(tokens), from)),
         .target_language = generator.vocabulary.language(codes[example->language]),
         .key = RandomKey(example->direction).with(example->sentence).with(example->task).with(example->index).bits(),
         .language = generator.vocabulary.find_language(from).value_or(0)});
    generator.aids.suggest(origins.back());
  }
  std::vector<Translation> translations = generator.translator.translate(origins);
  int64_t made = 0;
  for (size_t i = 0; i < examples.size(); ++i) {
    Tokens& tokens = examples[i]->synthetic = generator.out.target(
        one_of(std::move(translations[i]), RandomKey(origins[i].key)), codes[examples[i]->language]);
    // In other pieces, it may have become too long, or nothing.
    tokens.resize(std::clamp<size_t>(tokens.size(), 1, corpus_.max_length()), corpus_.vocabulary().unknown());
    made += std::ssize(tokens);
  }
  return made;
}

}  // namespace gourmet
