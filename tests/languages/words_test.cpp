#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/randn.h>

#include "languages/procrustes.h"
#include "languages/words/flows.h"
#include "languages/words/skip_gram.h"
#include "languages/words/word_pairs.h"
#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

/// The words are named apart, and each translates the one in its own row.
double precision_of(const Tensor& from, const Tensor& to) {
  std::array<NamedVectors, 2> both{{{{}, from}, {{}, to}}};
  WordPairs pairs;
  for (int64_t i = 0; i < from.size(0); ++i) {
    both[0].names.push_back(fmt::format("a{}", i));
    both[1].names.push_back(fmt::format("b{}", i));
    pairs.from.push_back(i);
    pairs.to.push_back(i);
  }
  return precision_at_1(both[0], both[1], pairs).percent;
}

TEST(WordVectors, FlowsRecoverAPlantedRotationFromAPoorStartOrFromNone) {
  const at::Generator random = at::detail::createCPUGenerator(1);
  const auto noise = [&](int64_t rows) { return at::randn({rows, 8}, random, at::kDouble); };
  const Tensor to = standardized(noise(6).repeat({50, 1}).add(noise(300), 0.25));
  const Tensor identity = at::eye(8, at::kDouble);
  const Tensor planted = procrustes(identity, noise(8));
  const Tensor from = to.mm(planted.t());
  const Tensor poor = planted.mm(procrustes(identity, identity.add(noise(8), 0.25)));
  ASSERT_LT(precision_of(from.mm(poor), to), 50);
  for (const Tensor& start : {poor, match_principal_axes(from, to)}) {
    const Tensor found = align_by_flows(from, to, start, 600, 1);
    EXPECT_GT(precision_of(from.mm(found), to), 90);
    EXPECT_LT(found.mm(found.t()).sub(identity).norm().item<double>(), 1e-9);
  }
}

// Each line of two texts draws on one of 30 overlapping sets of words. A third of the words are spelt alike.
TEST(WordVectors, ConceptsRecoverAPlantedCipher) {
  constexpr uint64_t kWords = 30;
  const auto name = [](int language, uint64_t word) {
    return fmt::format("w{}x{}", word, word % 3 == 0 ? 0 : language);
  };
  const Scratch scratch;
  std::vector<WordText> texts;
  for (const int language : {1, 2}) {
    std::string text;
    for (uint64_t i = 0; i < 100'000; ++i) {
      const RandomKey key(language);
      const uint64_t word =
          key.with("line").with(i / 40).below(kWords) + std::array{0, 1, 5, 13}.at(key.with(i).below(4));
      text += (i % 40 == 0 ? '\n' : ' ') + name(language, word % kWords);
    }
    texts.push_back(WordText::read(scratch.write("text", text), 1000));
  }
  std::vector<LexiconEntry> cipher(kWords);
  for (uint64_t word = 0; word < kWords; ++word) cipher[word] = {name(1, word), name(2, word)};
  const auto vectors = train_skip_gram(texts, {.dimensions = 16, .epochs = 15, .concepts = 100});
  const Precision precision = precision_at_1(vectors[0], vectors[1], WordPairs::listed(vectors[0], vectors[1], cipher));
  EXPECT_EQ(precision.words, 20);
  EXPECT_GE(precision.percent, 85);
}

}  // namespace
}  // namespace gourmet::testing
