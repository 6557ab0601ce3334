#include "worker/pivot_adapter.h"

#include "common/log.h"
#include "coordinator/task.h"
#include "data/text_coder.h"
#include "languages/procrustes.h"
#include "models/device_memory.h"

namespace gourmet {
namespace {

/// By target language of the stage: the directions from its sources into the pivot.
std::map<Language, std::vector<Direction>> pairs_with_pivot(const StageConfig& stage, Language pivot,
                                                            const Corpus& corpus) {
  const std::vector<Task> tasks = tasks_of(stage, corpus);
  std::map<Language, std::vector<Direction>> pairs;
  for (Language target = 0; target < std::ssize(corpus.vocabulary().languages()); ++target) {
    for (const Direction& direction : corpus.directions(Split::train)) {
      if (direction.target() == pivot && target != pivot && target != direction.source() &&
          any_covers(tasks, direction.source(), target))
        pairs[target].push_back(direction);
    }
  }
  return pairs;
}

/// [sentences, width]: the mean of each one's encoded rows.
Tensor mean_states(const Transformer& model, std::span<const Source> sources) {
  constexpr size_t kAtOnce = 128;
  const at::NoGradGuard no_gradients;
  std::vector<Tensor> means;
  for (size_t first = 0; first < sources.size(); first += kAtOnce) {
    std::vector<const Source*> batch;
    for (size_t i = first; i < std::min(first + kAtOnce, sources.size()); ++i) batch.push_back(&sources[i]);
    Staging staging(model.device(), model.layout(false));
    const PackedSources packed(FramedSources(model, batch), Mode::inference, staging);
    staging.seal();
    Tensor states;
    with_enough_memory([&] {
      states = staging.run_eagerly([&] { return std::vector{model.encode(packed, Mode::inference)}; })[0].to(
          at::kCPU, at::kFloat);
    });
    for (int64_t i = 0; i < std::ssize(batch); ++i)
      means.push_back(states.narrow(0, packed.rows.sentence_offsets[i], packed.rows.length(i)).mean(0, true));
  }
  return at::cat(means);
}

}  // namespace

void check_pivot_adapter(const StageConfig& stage, const std::string& pivot, const Transformer& model,
                         const Vocabulary& parent, const Corpus& corpus) {
  if (!model.config().language_map()) throw UserError("an adapter is kept in LALT; turn model.language_map on");
  if (!parent.can_read(pivot)) parent.language(pivot);
  const auto pairs = pairs_with_pivot(stage, corpus.vocabulary().language(pivot), corpus);
  if (pairs.empty())
    throw UserError("an adapter needs training pairs of '{}' with the stage's sources; add them to the corpus", pivot);
  for (const auto& [target, directions] : pairs) parent.language(corpus.vocabulary().languages()[target]);
}

void fit_pivot_adapter(const StageConfig& stage, const std::string& pivot, const Transformer& model,
                       const Transformer& parent, const Corpus& corpus) {
  // Many times the unknowns of each column.
  const int64_t enough_sentences = 32 * int64_t{model.config().width()};
  const std::vector<std::string>& codes = corpus.vocabulary().languages();
  Recoder for_parent(corpus.vocabulary(), parent.vocabulary());
  for (const auto& [target, directions] : pairs_with_pivot(stage, corpus.vocabulary().language(pivot), corpus)) {
    std::vector<Source> sources;
    std::vector<Source> pivots;
    for (const Direction& direction : directions) {
      const int64_t count = std::min(direction.size(), enough_sentences / std::ssize(directions) + 1);
      for (int64_t i = 0; i < count; ++i) {
        const int64_t sentence = i * direction.size() / count;
        sources.push_back({direction.source_tokens(sentence), target, 0, direction.source()});
        pivots.push_back({fitted(for_parent.source(direction.target_tokens(sentence), pivot)),
                          parent.vocabulary().language(codes[target]), 0,
                          parent.vocabulary().find_language(pivot).value_or(0)});
      }
    }
    const Tensor from = mean_states(model, sources);
    const Tensor to = mean_states(parent, pivots);
    const Tensor rotation = procrustes(from, to).to(at::kFloat);
    const Tensor map = model.layers().language_maps->value[target];
    map.copy_(map.to(at::kCPU, at::kFloat).mm(rotation));
    const auto error = [&](const Tensor& states) { return states.sub(to).norm().div(to.norm()).item<double>(); };
    log::info("the adapter for {}, from {} pairs, takes the relative error from {:.2f} to {:.2f}", codes[target],
              sources.size(), error(from), error(from.mm(rotation)));
  }
}

}  // namespace gourmet
