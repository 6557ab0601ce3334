#pragma once

#include "common/random.h"
#include "coordinator/examples.h"

namespace gourmet {

/// What one task of a stage draws from: directions by temperature, and for back-translation a source language.
class Task {
 public:
  /// Throws a UserError if the task names an unknown language or matches no training pair.
  Task(const TaskConfig& config, const Corpus& corpus, double temperature);

  /// Tasks of one name share their cursors, across stages too.
  const std::string& name() const { return name_; }
  double weight() const { return weight_; }

  /// An example that lacks only its sentence, lengths and index. A direction of n pairs comes up in proportion to
  /// n^(1 / temperature).
  PlannedExample draw(RandomKey key) const;

 private:
  struct Choice {
    int direction;
    Language target;
    /// For back-translation, the languages that the synthetic source may be in.
    std::vector<Language> synthetic_languages;
  };

  void choose_back_translations(const Corpus& corpus);

  std::string name_;
  double weight_;
  bool from_target_;
  double forward_;
  /// By language: whether the task may translate from it, and into it.
  std::vector<bool> from_;
  std::vector<bool> to_;
  std::vector<Choice> choices_;
  std::vector<double> cumulative_weights_;
  /// For equal parts of the total weight, the first choice that reaches each: a binary search is much slower.
  std::vector<int> first_choices_;
};

}  // namespace gourmet
