#pragma once

#include "coordinator/examples.h"
#include "data/text_coder.h"
#include "worker/aids/aids.h"

namespace gourmet {

TranslateOptions search_of(const TaskConfig& task, const Corpus& corpus);

/// Makes synthetic sentences, for the pool and for ranks alike.
class BackTranslator {
 public:
  /// `teacher` serves all of the run's `tasks` but those with a model of their own, which is read when first needed.
  /// The aids are the teacher's; it has no second source for what it translates.
  BackTranslator(const Transformer& teacher, const Corpus& corpus, std::span<const TaskConfig> tasks, Aids& aids);

  /// Fills in each example that awaits one. A sample depends on the example alone. Returns the tokens made.
  int64_t complete(std::span<DealtExample> examples);
  /// Call after the teacher's weights change.
  void forget_weights();

 private:
  /// A model, whose vocabulary need not be the corpus's, with a way to search.
  struct Generator {
    Generator(const Transformer& model, const Corpus& corpus, const TaskConfig& task, Aids* given);

    const Vocabulary& vocabulary;
    std::optional<Aids> none;
    Aids& aids;
    Translator translator;
    Recoder in;
    Recoder out;
  };

  Generator& generator(int task);
  int64_t complete(std::span<DealtExample* const> examples, Generator& generator) const;

  const Transformer& teacher_;
  const Corpus& corpus_;
  std::vector<TaskConfig> tasks_;
  Aids& aids_;
  /// By task: the first that has the same model and search, and so can share its batches.
  std::vector<int> first_alike_;
  /// By path.
  std::map<std::string, std::unique_ptr<Transformer>> models_;
  /// By such a first task.
  std::map<int, Generator> generators_;
};

}  // namespace gourmet
