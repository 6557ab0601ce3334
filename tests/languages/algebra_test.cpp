#include <nlohmann/json.hpp>

#include "common/random.h"
#include "languages/clustering.h"
#include "languages/feature_prediction.h"
#include "languages/procrustes.h"
#include "languages/ranking.h"
#include "languages/svcca.h"
#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

NamedVectors random_vectors(RandomKey key, int count, int dimensions) {
  NamedVectors vectors;
  std::vector<float> numbers(count * dimensions);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<float>(key.with(i).uniform() - 0.4);
  for (int i = 0; i < count; ++i) vectors.names.push_back(fmt::format("l{}", i));
  vectors.values = upload(numbers, at::kCPU).view({count, dimensions}).to(at::kDouble);
  return vectors;
}

TEST(LanguageAlgebra, AgreesWithScipyAndScikitLearn) {
  if (!fs::exists(oracle_python())) GTEST_SKIP() << "run `make oracles`";
  const Scratch scratch;
  const NamedVectors first = random_vectors(RandomKey(1), 30, 6);
  NamedVectors second = random_vectors(RandomKey(2), 30, 6);
  second.values.add_(first.values.flip(1));
  const Outcome outcome =
      run({oracle_python(), source_folder() / "tests/languages/scikit_oracle.py",
           scratch.write("first", to_word2vec(first)), scratch.write("second", to_word2vec(second))});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const nlohmann::json oracle = nlohmann::json::parse(outcome.out);
  const auto is_near = [&](const char* key) {
    return ::testing::Pointwise(::testing::DoubleNear(1e-4), oracle.at(key).get<std::vector<double>>());
  };

  for (const auto& [key, linkage] : {std::pair{"average", Linkage::average}, {"ward", Linkage::ward}}) {
    std::vector<double> heights;
    for (const Tree::Node& node : agglomerate(first, linkage).nodes) {
      if (!node.children.empty()) heights.push_back(node.height);
    }
    EXPECT_THAT(heights, is_near(key));
  }
  const Tree tree = agglomerate(first, Linkage::average);
  std::vector<double> silhouettes;
  for (int count = 3; count < 30; ++count)
    silhouettes.push_back(silhouette(first.cosine_distances(), cut_tree(tree, count)));
  EXPECT_THAT(silhouettes, is_near("silhouettes"));
  EXPECT_EQ(best_cluster_count(tree, first.cosine_distances()),
            3 + (std::ranges::max_element(silhouettes) - silhouettes.begin()));

  const Cca cca(first.values, second.values);
  EXPECT_THAT(download<double>(cca.correlations().slice(0, 0, 3)), is_near("correlations"));
  EXPECT_THAT(download<double>(cca.project(0, first.values, 1).abs()), is_near("projection"));
  EXPECT_EQ(leading_components(first.values, 0.65).size(1), oracle["components"]);
  EXPECT_THAT(download<double>(leave_one_out(first.values, second.values)), is_near("guesses"));
  EXPECT_THAT(download<double>(procrustes(first.values, second.values)), is_near("rotation"));
}

TEST(LanguageAlgebra, RankingStopsAtTheCountOrOnceTheBudgetIsReached) {
  const NamedVectors vectors{{"a", "b", "c", "d", "e"},
                             upload(std::vector<double>{1, 0, 1, 3, 9, 1, -1, 0, 1, 1}, at::kCPU).view({5, 2})};
  const auto codes = [&](const std::map<std::string, int64_t>& sizes, int64_t most, int64_t budget) {
    std::string joined;
    for (const RankedLanguage& each : rank_languages(vectors, "a", sizes, most, budget)) joined += each.code;
    return joined;
  };
  EXPECT_EQ(codes({}, 9, INT64_MAX), "cebd");
  EXPECT_EQ(codes({}, 2, INT64_MAX), "ce");
  EXPECT_EQ(codes({{"b", 10}, {"c", 10}, {"d", 10}}, 9, 11), "cb");
  EXPECT_EQ(codes({{"b", 10}, {"c", 10}, {"d", 10}}, 9, 10), "c");
}

TEST(Word2vec, IsReadAsPeopleSaveItOrRefusedWithItsLine) {
  const Scratch scratch;
  const auto read = [&](const std::string& text) {
    return to_word2vec(read_word2vec(scratch.write("v.txt", text), 3));
  };
  const std::string clean = "2 2\nde 1 -0.5\nen 0 2\n";
  for (const std::string& text : {clean,
                                  std::string("\xEF\xBB\xBF"
                                              "2 2\r\nde 1 -.5 \r\nen\t0\t2e0\r\n\r\n"),
                                  std::string("de 1 -0.5\nen 0 2")})
    EXPECT_EQ(read(text), clean);
  for (const auto& [text, message] : {std::pair{"", "no vector"},
                                      {"3 2\nde 1 2\n", "after 1 of 3"},
                                      {"de 1 2\nen 1\n", "line 2: it has 1 numbers"},
                                      {"de 1,5 2\n", "'1,5' is no number"},
                                      {"de nan 2\n", "'nan' is no number"},
                                      {"de 1\nde 2\n", "comes twice"},
                                      {"a 1\nb 1\nc 1\nd 1\n", "more than 3"}})
    EXPECT_THAT([&] { read(text); }, refuses(message));
}

}  // namespace
}  // namespace gourmet::testing
