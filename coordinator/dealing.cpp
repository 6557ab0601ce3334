#include "coordinator/dealing.h"

#include <algorithm>

namespace gourmet {
namespace {

/// Multiply-adds of the forward pass, over the width.
double work(const PlannedExample& example, const Corpus& corpus, const ModelConfig& model) {
  const Direction& direction = corpus.directions(Split::train)[example.direction()];
  const Vocabulary& vocabulary = corpus.vocabulary();
  const double width = model.width();
  const double feed_forward = 2.0 * model.feed_forward();
  const double classes = model.language_vocabulary()
                             ? static_cast<double>(vocabulary.language_pieces(direction.target()).size())
                             : vocabulary.pieces();
  const double per_source = model.encoder_layers() * (4 * width + feed_forward) + model.decoder_layers() * 2 * width;
  const double per_target = model.decoder_layers() * (6 * width + feed_forward) + classes;
  const int source_length = example.synthetic_source().empty() ? direction.source_length(example.sentence())
                                                               : example.synthetic_source_size();
  return (source_length + 2) * per_source + (direction.target_length(example.sentence()) + 1) * per_target;
}

void deal_evenly(std::span<PlannedExample> examples, std::vector<Share>& shares, const Corpus& corpus,
                 const ModelConfig& model) {
  double total = 0;
  for (const PlannedExample& example : examples) total += work(example, corpus, model);
  double before = 0;
  for (PlannedExample& example : examples) {
    const double own = work(example, corpus, model);
    const auto rank = static_cast<size_t>((before + own / 2) / total * static_cast<double>(shares.size()));
    *shares[rank].add_examples() = std::move(example);
    before += own;
  }
}

}  // namespace

std::vector<Share> deal(std::vector<PlannedExample> examples, int ranks, const Corpus& corpus,
                        const ModelConfig& model) {
  // The corpus sorts directions by target language. Decoding is work too, so what awaits it is dealt on its own.
  std::ranges::stable_sort(examples, {},
                           [](const PlannedExample& e) { return std::pair(awaits_synthesis(e), e.direction()); });
  const auto awaiting = std::ranges::find_if(examples, awaits_synthesis);
  std::vector<Share> shares(ranks);
  deal_evenly({examples.begin(), awaiting}, shares, corpus, model);
  deal_evenly({awaiting, examples.end()}, shares, corpus, model);
  return shares;
}

}  // namespace gourmet
