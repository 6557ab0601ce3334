#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace gourmet {

/// Scores of a direction, or their plain means over several.
struct Scores {
  /// Per target token; zero where it was not asked for.
  double loss = 0;
  double bleu = 0;
  double chrf = 0;
  double chrf_plus_plus = 0;
  double ter = 0;
  /// Percent of the translations, and of the references, that the identifier puts in the target language.
  double on_target = 0;
  double references_on_target = 0;
};

struct DirectionScores : Scores {
  std::string source;
  std::string target;
  bool supervised = false;
  int64_t sentences = 0;
  /// In the sources, if any were given; and those that the translations have.
  int64_t terms = 0;
  int64_t terms_used = 0;
  std::string bleu_signature;
  /// The first sentence.
  struct {
    std::string source;
    std::string translation;
    std::string reference;
  } example;
};

struct Report {
  std::vector<DirectionScores> directions;

  enum class Group { all, supervised, zero_shot };
  /// Nothing if the group has no direction.
  std::optional<Scores> mean(Group group) const;
};

nlohmann::json to_json(const Report& report);
std::string to_table(const Report& report);

}  // namespace gourmet
