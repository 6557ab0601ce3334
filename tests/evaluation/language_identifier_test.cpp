#include "evaluation/language_identifier.h"

#include "tests/evaluation/shared_lines.h"

namespace gourmet::testing {
namespace {

using Samples = std::vector<std::vector<std::string>>;

double share_identified(const LanguageIdentifier& identifier, const std::vector<std::string>& lines, int language) {
  const auto right = std::ranges::count(lines, language, [&](const auto& line) { return identifier.identify(line); });
  return static_cast<double>(right) / static_cast<double>(lines.size());
}

TEST(LanguageIdentifier, LearnsFromAFewSentences) {
  const LanguageIdentifier identifier(Samples{{"the dog runs through the house", "where is the other one"},
                                              {},
                                              {"der Hund läuft durch das Haus", "wo ist der andere"},
                                              {"собака бежит через дом"},
                                              {"", " "}});
  EXPECT_EQ(identifier.identify("The other house"), 0);
  EXPECT_EQ(identifier.identify("DAS ANDERE HAUS"), 2);
  EXPECT_EQ(identifier.identify("шляпу"), 3) << "most of these letters are new, but their script is not";
  for (const char* foreign : {"中文", "?", "\xff"})
    EXPECT_THAT(identifier.identify(foreign), ::testing::AnyOf(0, 2, 3));
}

TEST(LanguageIdentifier, AbstainsWithoutTextOrSamples) {
  const LanguageIdentifier identifier(Samples{{"some text"}});
  EXPECT_EQ(identifier.identify(""), -1);
  EXPECT_EQ(identifier.identify(" \t\u3000"), -1);
  EXPECT_EQ(LanguageIdentifier(Samples{}).identify("text"), -1);
  EXPECT_EQ(LanguageIdentifier(Samples(2)).identify("text"), -1);
}

TEST(LanguageIdentifier, TellsCaptionsApartHoweverUnequalTheSamples) {
  if (!fs::exists(shared_data("multi30k"))) GTEST_SKIP() << "no ../shared/data/multi30k";
  const std::vector<std::pair<std::string, size_t>> sizes = {{"en", 2000}, {"de", 50}, {"fr", 50}, {"cs", 2000}};
  Samples samples;
  for (const auto& [code, size] : sizes) samples.push_back(shared_lines("multi30k/train." + code + ".gz", size));
  const LanguageIdentifier identifier(samples);
  for (int language = 0; language < std::ssize(sizes); ++language) {
    const std::string& code = sizes[language].first;
    EXPECT_GT(share_identified(identifier, shared_lines("multi30k/test." + code + ".gz", 1000), language), 0.995)
        << code;
  }
}

TEST(LanguageIdentifier, DoesNotFavourTheLargerOfTwoRelatedSamples) {
  if (!fs::exists(shared_data("mini100"))) GTEST_SKIP() << "no ../shared/data/mini100";
  const auto spanish = [](const std::string& split, size_t limit) {
    return shared_lines("mini100/supervised/en-es/opus.en-es-" + split + ".es.gz", limit);
  };
  const auto portuguese = [](const std::string& split, size_t limit) {
    return shared_lines("mini100/supervised/en-pt/opus.en-pt-" + split + ".pt.gz", limit);
  };
  const LanguageIdentifier identifier(Samples{spanish("train", 200), portuguese("train", 2000)});
  EXPECT_GT(share_identified(identifier, spanish("test", 200), 0), 0.95);
  EXPECT_GT(share_identified(identifier, portuguese("test", 200), 1), 0.95);
}

}  // namespace
}  // namespace gourmet::testing
