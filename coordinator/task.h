#pragma once

#include <set>

#include "common/random.h"
#include "coordinator/examples.h"

namespace gourmet {

/// What one task of a stage draws from: texts by temperature, and for a synthetic pair the language to make.
class Task {
 public:
  /// `number` is its place among all_tasks. Throws a UserError if it names an unknown language or matches no text.
  Task(const TaskConfig& config, const Corpus& corpus, double temperature = 1, int number = 0);

  /// Tasks of one name share their cursors, across stages too.
  const std::string& name() const { return name_; }
  double weight() const { return weight_; }
  int examples_per_sentence() const { return examples_per_sentence_; }
  /// Whether its `from` and `to` allow the direction.
  bool allows(Language source, Language target) const { return from_[source] && to_[target]; }
  /// The same, for a task that translates.
  bool covers(Language source, Language target) const { return translates_ && allows(source, target); }
  /// The directions, as source and target, that a model must translate in for it.
  std::set<std::pair<Language, Language>> translations() const;

  /// An example that lacks only its sentence, lengths and index. A text of n sentences comes up in proportion to
  /// n^(1 / temperature).
  PlannedExample draw(RandomKey key) const;

 private:
  struct Choice {
    int direction;
    Synthesis synthesis = Synthesis::none;
    /// For a synthetic pair: the language of its real side.
    Language target = 0;
    /// Those that the synthetic sentence may be in, or that an encoder may read the text for.
    std::vector<Language> synthetic_languages;
    double weight = 0;
  };

  void choose_pairs();
  void choose_monolingual_text(const TaskConfig& config);
  void choose_back_translations(const TaskConfig& config);
  void choose_pivots(const TaskConfig& config, Synthesis synthesis, double share);
  void choose_noisy_copies();
  void choose_text(const TaskConfig& config);
  /// Gives the choices from `first` on that share of all draws.
  void weigh(size_t first, double share);

  const Corpus& corpus_;
  const std::vector<Direction>& texts_;
  std::string name_;
  TaskConfig::Kind kind_;
  double weight_;
  double temperature_;
  int number_;
  int examples_per_sentence_;
  bool translates_;
  /// The share of ROBt's pairs that are turned round, where `from` and `to` allow that.
  double turned_ = 0;
  /// By language: whether the task may translate from it, and into it.
  std::vector<bool> from_;
  std::vector<bool> to_;
  std::vector<Choice> choices_;
  std::vector<double> cumulative_weights_;
  /// For equal parts of the total weight, the first choice that reaches each: a binary search is much slower.
  std::vector<int> first_choices_;
};

/// Only to ask what they cover.
std::vector<Task> tasks_of(const StageConfig& stage, const Corpus& corpus);
bool any_covers(std::span<const Task> tasks, Language source, Language target);

}  // namespace gourmet
