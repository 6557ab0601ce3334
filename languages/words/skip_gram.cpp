#include "languages/words/skip_gram.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/_unique.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/searchsorted.h>
#include <ATen/ops/softplus.h>

#include <map>
#include <ranges>

#include "common/progress.h"
#include "languages/words/adagrad.h"

namespace gourmet {
namespace {

class SkipGram {
 public:
  SkipGram(int64_t words, const SkipGramOptions& options)
      : options_(options),
        random_(at::detail::createCPUGenerator(options.seed)),
        words_(options.concepts > 0 ? Learned(noise(words, 1, 0.3), 0.3) : Learned(noise(words, 2, 0.01), 0.1)),
        keys_(noise(options.concepts, 1, 0.3), 0.05),
        concepts_(noise(options.concepts, 2, 0.3), 0.1) {}

  /// `words` follow one another in a text, in `lines`; `chances` add up, by word, the weights of negative samples.
  /// Those are shared by a group of neighbours, so that one product scores them.
  void step(const Tensor& words, const Tensor& lines, const Tensor& chances, const Tensor& rows, double progress) {
    constexpr int64_t kGroup = 64;
    constexpr int64_t kNegatives = 16;
    constexpr double kNegativesForAPair = 5;
    const int64_t count = words.size(0);
    const int64_t groups = (count + kGroup - 1) / kGroup;
    const Tensor negatives =
        at::searchsorted(chances, at::rand({groups * kNegatives}, random_, at::kDouble).mul(chances[-1]));
    const auto [distinct, places] = at::_unique(rows.index_select(0, at::cat({words, negatives})), true, true);
    const auto [vectors, entropies] = mix(words_.use(distinct), keys_.use(), concepts_.use());
    const auto halves = vectors.chunk(2, 1);
    const Tensor centres = halves[0].index_select(0, places.slice(0, 0, count));
    const Tensor contexts = halves[1].index_select(0, places.slice(0, 0, count));

    Tensor loss = at::zeros({});
    const Tensor pairs = at::zeros({groups * kGroup});
    for (int64_t gap = 1; gap <= std::min<int64_t>(options_.window, count - 1); ++gap) {
      for (const auto [centre, context] : {std::array<int64_t, 2>{0, gap}, {gap, 0}}) {
        const auto from = [&](const Tensor& all, int64_t first) { return all.narrow(0, first, count - gap); };
        const Tensor together = from(lines, 0).eq(from(lines, gap));
        loss =
            loss.add(at::softplus(from(centres, centre).mul(from(contexts, context)).sum(1).neg()).mul(together).sum());
        from(pairs, centre).add_(together);
      }
    }
    const Tensor padded = at::cat({centres, centres.new_zeros({groups * kGroup - count, centres.size(1)})});
    const Tensor others = halves[1].index_select(0, places.slice(0, count)).view({groups, kNegatives, -1});
    const Tensor against = at::softplus(padded.view({groups, kGroup, -1}).bmm(others.mT())).mean(2).flatten();
    loss = loss.add(against.dot(pairs), kNegativesForAPair);
    if (entropies.defined())
      loss = loss.add(entropies.index_select(0, places.slice(0, 0, count)).dot(pairs.slice(0, 0, count)),
                      options_.sparsity * progress);
    loss.backward();
    words_.step();
    if (options_.concepts == 0) return;
    keys_.step();
    concepts_.step();
  }

  Tensor centres(const Tensor& rows) const {
    return mix(words_.value().index_select(0, rows), keys_.value(), concepts_.value()).first.chunk(2, 1)[0];
  }

 private:
  Tensor noise(int64_t rows, int64_t vectors, double deviation) {
    return at::randn({rows, vectors * options_.dimensions}, random_).mul_(deviation);
  }

  /// Each word's centre and context vectors side by side, and the entropy of its concepts.
  std::pair<Tensor, Tensor> mix(const Tensor& words, const Tensor& keys, const Tensor& concepts) const {
    if (options_.concepts == 0) return {words, {}};
    // The floor keeps clear of subnormal numbers, which are slow.
    const Tensor logarithms = words.mm(keys.t()).log_softmax(1).clamp_min(-30);
    const Tensor shares = logarithms.exp();
    return {shares.mm(concepts), shares.mul(logarithms).sum(1).neg()};
  }

  SkipGramOptions options_;
  at::Generator random_;
  /// Their vectors or, with concepts, their queries.
  Learned words_;
  Learned keys_;
  Learned concepts_;
};

}  // namespace

std::vector<NamedVectors> train_skip_gram(std::span<const WordText> texts, const SkipGramOptions& options) {
  constexpr int64_t kStepWords = 1024;
  std::map<std::pair<size_t, std::string>, int64_t> numbers;
  std::vector<Tensor> rows;
  std::vector<Tensor> chances;
  for (const WordText& text : texts) {
    std::vector<int64_t> own;
    own.reserve(text.words.size());
    for (const std::string& word : text.words)
      own.push_back(
          numbers.try_emplace({options.shares_strings ? 0 : rows.size(), word}, numbers.size()).first->second);
    rows.push_back(upload(own, at::kCPU));
    chances.push_back(upload(text.counts, at::kCPU).pow(0.75).cumsum(0));
  }
  SkipGram model(std::ssize(numbers), options);
  Progress progress("training word vectors", options.epochs);
  for (int epoch = 0; epoch < options.epochs; ++epoch) {
    // Each text's steps are spread evenly over the epoch.
    std::multimap<double, std::tuple<size_t, Tensor, Tensor>> steps;
    for (size_t t = 0; t < texts.size(); ++t) {
      const auto [words, lines] = texts[t].shuffled(RandomKey(options.seed).with(epoch).with(t));
      for (int64_t first = 0; first < std::ssize(words); first += kStepWords) {
        const auto part = [&](const std::vector<int64_t>& all) {
          return upload(std::span(all).subspan(first, std::min(kStepWords, std::ssize(all) - first)), at::kCPU);
        };
        steps.emplace(static_cast<double>(first) / static_cast<double>(words.size()),
                      std::tuple(t, part(words), part(lines)));
      }
    }
    for (const auto& [place, step] : steps) {
      const auto& [t, words, lines] = step;
      model.step(words, lines, chances[t], rows[t], (epoch + place) / options.epochs);
    }
    progress.update(epoch + 1);
  }
  const auto vectors_of = [&](const WordText& text, const Tensor& own) {
    return NamedVectors{text.words, model.centres(own).to(at::kDouble)};
  };
  return std::views::zip_transform(vectors_of, texts, rows) | std::ranges::to<std::vector>();
}

}  // namespace gourmet
