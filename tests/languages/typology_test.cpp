#include "common/random.h"
#include "languages/feature_prediction.h"
#include "languages/fusion.h"
#include "tests/support/support.h"

namespace gourmet::testing {
namespace {

/// Sixty languages, qaa to qch, of three types. Twenty features follow the type, and twenty, if wanted, chance.
class MadeUpTypology : public ::testing::Test {
 protected:
  static std::string code(int language) {
    return {'q', static_cast<char>('a' + language / 26), static_cast<char>('a' + language % 26)};
  }

  Typology make(bool by_chance, const std::string& ending = "\n") {
    std::string parameters = "ID,Name" + ending;
    std::string codes = "ID,Parameter_ID,Name" + ending;
    std::string languages = "Name,ID,ISO639P3code" + ending;
    std::string values = "ID,Language_ID,Code_ID" + ending;
    for (int f = 0; f < 20; ++f) {
      parameters += fmt::format("F{},\"Feature, no. {}\"{}", f, f, ending);
      for (int v = 0; v < 3; ++v) codes += fmt::format("F{0}-{1},F{0},Value {1}{2}", f, v, ending);
    }
    for (int l = 0; l < 60; ++l) {
      languages += fmt::format("Name,L{},{}{}", l, code(l), ending);
      for (int f = l == 59 ? 10 : 0; f < 20; ++f)
        values += fmt::format("x,L{},F{}-{}{}", l, f, by_chance ? RandomKey(l).with(f).below(3) : (l + f) % 3, ending);
    }
    for (const auto& [name, text] :
         {std::pair{"parameters", parameters}, {"codes", codes}, {"languages", languages}, {"values", values}})
      scratch.write(fmt::format("cldf/{}.csv", name), (ending == "\n" ? "" : "\xEF\xBB\xBF") + text);
    return Typology(scratch.path());
  }

  /// Of the first fifty, and of one that the typology lacks: the type, with noise.
  static NamedVectors learned() {
    NamedVectors vectors;
    std::vector<double> numbers;
    for (int l = 0; l <= 50; ++l) {
      vectors.names.push_back(l < 50 ? code(l) : "xx");
      for (int d = 0; d < 3; ++d)
        numbers.push_back((l % 3 == d) - 1.0 / 3 + 0.2 * (RandomKey(l).with("noise").with(d).uniform() - 0.5));
    }
    vectors.values = upload(numbers, at::kCPU).view({-1, 3});
    return vectors;
  }

  Scratch scratch;
  std::vector<bool> all = std::vector(20, true);
};

TEST_F(MadeUpTypology, GapsAreFilledFromLikeLanguagesHoweverTheFilesAreSaved) {
  const Tensor vectors = make(false).vectors(all);
  EXPECT_TRUE(vectors[59].allclose(vectors[2], 1e-5));
  EXPECT_TRUE(make(false, "\r\n").vectors(all).equal(vectors));
  scratch.write("cldf/values.csv", "ID,Language\n1,2\n");
  EXPECT_THAT([&] { Typology(scratch.path()); }, refuses("no column 'Language_ID'"));
}

TEST_F(MadeUpTypology, ALanguageThatOneViewLacksLandsAmongItsType) {
  const Typology typology = make(false);
  const Fusion fusion(learned(), typology, typology.vectors(all));
  const NamedVectors vectors = fusion.vectors({code(0), code(1), code(2), "xx", code(55), code(59)});
  const Tensor nearest = vectors.cosine_distances().slice(1, 0, 3).argmin(1);
  EXPECT_THAT(download<int>(nearest), ::testing::ElementsAre(0, 1, 2, 50 % 3, 55 % 3, 59 % 3));
  EXPECT_EQ(predict_features(vectors, typology).at(4), (59 + 4) % 3);
  EXPECT_THAT([&] { fusion.vectors({"yy"}); }, refuses("neither the model nor the typology"));
}

TEST_F(MadeUpTypology, PredictionFindsWhatIsThereAndNoAnswerLeaksIntoIt) {
  const PredictionScores lawful = score_prediction(learned(), make(false), learned().names);
  EXPECT_EQ(lawful.values, 1000);
  EXPECT_EQ(lawful.learned + lawful.typology + lawful.fused, 300);
  const PredictionScores chance = score_prediction(learned(), make(true), learned().names);
  EXPECT_LT(std::max(chance.typology, chance.fused), 42);
}

TEST(Wals, KnowsLanguagesByTheirUsualCodes) {
  if (!fs::exists(shared_data("typology"))) GTEST_SKIP() << "no ../shared/data";
  const Typology wals(shared_data("typology"));
  const auto order = std::ranges::find(wals.features(), "81A", &Typology::Feature::id);
  for (const auto& [code, genus, value] : {std::tuple{"zh-Hans", "Chinese", "SVO"},
                                           {"ar", "Semitic", "VSO"},
                                           {"fa", "Iranian", "SOV"},
                                           {"eng", "Germanic", "SVO"}}) {
    const Typology::Entry& entry = wals.entries().at(wals.find(code).value());
    EXPECT_EQ(entry.descent[2], genus);
    EXPECT_EQ(order->values.at(entry.values[order - wals.features().begin()]), value);
  }
  EXPECT_EQ(std::ranges::count(wals.features(), "1A", &Typology::Feature::id), 0);
}

}  // namespace
}  // namespace gourmet::testing
