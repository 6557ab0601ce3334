#include "data/aligner.h"

#include <numeric>

#include "common/random.h"
#include "data/alignment_filter.h"
#include "data/parallel.h"
#include "tests/data/samples.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {
namespace {

/// Each target token is its source token plus 100, and neighbours are sometimes swapped.
struct PlantedPairs {
  PlantedPairs(int count, uint64_t seed) {
    for (int i = 0; i < count; ++i) {
      const RandomKey key = RandomKey(seed).with(i);
      Tokens source(3 + key.below(8));
      for (size_t j = 0; j < source.size(); ++j) source[j] = static_cast<Token>(key.with("words").permute(j, 60));
      std::vector<int> order(source.size());
      std::iota(order.begin(), order.end(), 0);
      if (const size_t at = key.with("swap").below(2 * order.size()); at + 1 < order.size())
        std::swap(order[at], order[at + 1]);
      Tokens target;
      for (const int j : order) target.push_back(source[j] + 100);
      sources.add(source);
      targets.add(target);
      links.insert(links.end(), order.begin(), order.end());
    }
  }

  Sentences sources;
  Sentences targets;
  std::vector<int> links;
};

/// The textbook's loops, sentence by sentence, for two iterations: until the tension would be fitted.
std::vector<int> plain_links(const Sentences& sources, const Sentences& targets) {
  const auto digamma = [](double x) { return (std::lgamma(x * 1.0001) - std::lgamma(x * 0.9999)) / (x * 0.0002); };
  std::map<std::pair<Token, Token>, double> table;
  std::vector<int> links;
  for (int iteration = 0; iteration < 2; ++iteration) {
    std::map<std::pair<Token, Token>, double> counts;
    links.clear();
    for (size_t s = 0; s < sources.size(); ++s) {
      const double n = static_cast<double>(sources[s].size());
      const double m = static_cast<double>(targets[s].size());
      for (int j = 0; j < m; ++j) {
        const auto t = [&](Token e) { return iteration == 0 ? 1 : table.at({e, targets[s][j]}); };
        std::vector<double> terms{0.08 * t(-1)};
        double z = 0;
        for (int i = 0; i < n; ++i) z += std::exp(-4 * std::abs((i + 1) / n - (j + 1) / m));
        for (int i = 0; i < n; ++i)
          terms.push_back(0.92 * std::exp(-4 * std::abs((i + 1) / n - (j + 1) / m)) / z * t(sources[s][i]));
        const double sum = std::reduce(terms.begin(), terms.end());
        for (int i = -1; i < n; ++i) counts[{i < 0 ? -1 : sources[s][i], targets[s][j]}] += terms[i + 1] / sum;
        links.push_back(static_cast<int>(std::ranges::max_element(terms) - terms.begin()) - 1);
      }
    }
    std::map<Token, double> totals;
    for (const auto& [pair, count] : counts) totals[pair.first] += count + 0.01;
    for (const auto& [pair, count] : counts)
      table[pair] = std::exp(digamma(count + 0.01) - digamma(totals[pair.first]));
  }
  return links;
}

int agreements(const std::vector<Link>& links, const std::vector<int>& wanted) {
  int same = 0;
  for (size_t i = 0; i < links.size(); ++i) same += links[i].source == wanted.at(i);
  return same;
}

TEST(Aligner, AgreesWithPlainLoopsWhereTheAnswerIsStillUnsure) {
  for (const uint64_t seed : {1, 2, 3}) {
    const PlantedPairs pairs(12, seed);
    const std::vector<Link> links = align(pairs.sources, pairs.targets, 2);
    EXPECT_LT(agreements(links, pairs.links), links.size());
    EXPECT_EQ(agreements(links, plain_links(pairs.sources, pairs.targets)), links.size());
  }
}

TEST(Aligner, FindsPlantedLinksAlikeOnAnyNumberOfThreads) {
  const PlantedPairs pairs(2000, 4);
  std::array<std::vector<Link>, 2> links;
  with_threads(1, [&] { links[0] = align(pairs.sources, pairs.targets); });
  with_threads(4, [&] { links[1] = align(pairs.sources, pairs.targets); });
  EXPECT_EQ(agreements(links[0], pairs.links), pairs.links.size());
  EXPECT_TRUE(std::ranges::equal(links[0], links[1], {}, &Link::evidence, &Link::evidence));
}

TEST(AlignmentFilter, DropsTheShareAskedForAndFindsThePlantedPairs) {
  const PlantedPairs pairs(1000, 5);
  for (const auto& [score, least] :
       {std::pair{AlignmentFilter::Score::likelihood, 98}, {AlignmentFilter::Score::distance, 70}}) {
    AlignmentFilter filter({0.1, score}, 1000);
    for (size_t i = 0; i < 1000; ++i) filter.add({pairs.sources[i], pairs.targets[i % 10 == 0 ? i + 1 : i]});
    const std::vector<bool> worst = filter.finish();
    int found = 0;
    for (size_t i = 0; i < worst.size(); i += 10) found += worst[i];
    EXPECT_EQ(std::ranges::count(worst, true), 100);
    EXPECT_GE(found, least);
  }
  EXPECT_TRUE(AlignmentFilter({0.5}, 0).finish().empty());
}

TEST(AlignmentFilter, PrepareDropsShiftedLinesAndLeavesDevAlone) {
  const Scratch scratch;
  write_toy_pair(scratch / "text", "de", "en", "train", 500);
  write_toy_pair(scratch / "text", "de", "en", "dev", 10);
  Lines english = lines_of(read_file(scratch / "text/opus.de-en-train.en"));
  const Lines shifted(english.begin(), english.begin() + 25);
  std::rotate(english.begin(), english.begin() + 1, english.begin() + 25);
  scratch.write("text/opus.de-en-train.en", joined(english));
  PrepareOptions options = small_options(scratch);
  options.misaligned.share = 0.1;
  const PairReport report = prepare(options).pairs.at(0);
  EXPECT_EQ(report.splits[Split::train].dropped[Cause::misaligned], 50);
  EXPECT_EQ(report.splits[Split::dev].kept, 10);
  const Lines kept = sources(Corpus(options.out), Split::train, "en", "de");
  for (const std::string& line : shifted) EXPECT_THAT(kept, ::testing::Not(::testing::Contains(line)));
}

}  // namespace
}  // namespace gourmet::testing
