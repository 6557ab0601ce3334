#include "coordinator/dealing.h"

#include <algorithm>
#include <numeric>

namespace gourmet {
namespace {

/// Multiply-adds of an example's forward pass, over the width.
class Work {
 public:
  Work(const Corpus& corpus, const ModelConfig& model) : into_(corpus.vocabulary().languages().size()) {
    const Vocabulary& vocabulary = corpus.vocabulary();
    const double width = model.width();
    const double feed_forward = 2.0 * model.feed_forward();
    per_source_ = model.encoder_layers() * (4 * width + feed_forward) + model.decoder_layers() * 2 * width;
    for (const Direction& direction : corpus.training_texts()) {
      const double classes = model.language_vocabulary()
                                 ? static_cast<double>(vocabulary.language_pieces(direction.target()).size())
                                 : vocabulary.pieces();
      if (direction.source() != direction.target()) into_[direction.target()] = per_target_.size();
      per_target_.push_back(model.decoder_layers() * (6 * width + feed_forward) + classes);
    }
  }

  double operator()(const PlannedExample& example) const {
    const int64_t made = example.synthetic_length > 0 ? example.synthetic_length : example.source_length;
    const bool turned = example.is_turned();
    return static_cast<double>((turned ? example.target_length : made) + 2) * per_source_ +
           static_cast<double>((turned ? made : example.target_length) + 1) * per_target_[direction_like(example)];
  }

  /// A training direction with the example's target language.
  size_t direction_like(const PlannedExample& example) const {
    return example.is_turned() ? into_[example.language] : example.direction;
  }

 private:
  double per_source_;
  /// By direction.
  std::vector<double> per_target_;
  /// By language.
  std::vector<size_t> into_;
};

}  // namespace

// The corpus sorts directions by target language, so a counting sort by direction groups those. Decoding is work too,
// so what awaits it is dealt on its own.
std::vector<Share> deal(const PlannedStep& step, int ranks, const Corpus& corpus, const ModelConfig& model) {
  struct Sorted {
    uint32_t index;
    float work;
  };
  const Work work(corpus, model);
  const size_t directions = corpus.training_texts().size();
  const auto group = [&](const PlannedExample& e) { return work.direction_like(e) + e.needs_decoding() * directions; };
  std::vector<uint32_t> places(2 * directions + 1);
  for (const PlannedExample& example : step.examples) ++places[group(example) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  const size_t ready = places[directions];
  std::vector<Sorted> sorted(step.examples.size());
  for (const PlannedExample& example : step.examples) {
    sorted[places[group(example)]++] = {example.index, static_cast<float>(work(example))};
  }

  // An even read brings the answers into the cache sooner than their scattered ones would.
  for (size_t i = 0; i < step.synthetic.size(); i += 64) __builtin_prefetch(&step.synthetic[i]);
  const size_t width = token_bytes(corpus.vocabulary());
  std::vector<Share> shares(ranks);
  for (std::span<const Sorted> part : {std::span(sorted).first(ready), std::span(sorted).subspan(ready)}) {
    double total = 0;
    for (const Sorted& entry : part) total += entry.work;
    double before = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      std::string& records = *shares[rank].mutable_examples()->mutable_records();
      std::string& tokens = *shares[rank].mutable_examples()->mutable_tokens();
      records.reserve(2 * sizeof(ExampleRecord) * sorted.size() / ranks);
      tokens.reserve(2 * step.synthetic.size() / ranks);
      const double end = total * (rank + 1) / ranks;
      for (; !part.empty() && before + part[0].work / 2 < end; part = part.subspan(1)) {
        const PlannedExample& example = step.examples[part[0].index];
        append(example, records);
        if (!step.synthetic.empty())
          tokens.append(step.synthetic, example.synthetic_offset, example.synthetic_length * width);
        before += part[0].work;
      }
    }
  }
  return shares;
}

}  // namespace gourmet
