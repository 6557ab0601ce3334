#pragma once

#include "coordinator/examples.h"
#include "data/text_coder.h"
#include "models/search/translator.h"

namespace gourmet {

/// Makes synthetic sentences, for the pool and for ranks alike.
class BackTranslator {
 public:
  /// `teacher` serves all of the run's `tasks` but those with a model of their own, which is read when first needed.
  BackTranslator(const Transformer& teacher, const Corpus& corpus, std::span<const TaskConfig> tasks);

  /// Fills in each example that awaits one, by greedy search. Returns the tokens made.
  int64_t complete(std::span<DealtExample> examples);
  /// Call after the teacher's weights change.
  void forget_weights() { generators_.at("").translator.forget_weights(); }

 private:
  /// A model, whose vocabulary need not be the corpus's.
  struct Generator {
    Generator(const Transformer& model, const Corpus& corpus);

    const Vocabulary& vocabulary;
    Translator translator;
    Recoder in;
    Recoder out;
  };

  Generator& generator(const std::string& path);
  int64_t complete(std::span<DealtExample* const> examples, Generator& generator) const;

  const Corpus& corpus_;
  Compute compute_;
  /// By task; empty for the teacher.
  std::vector<std::string> paths_;
  std::vector<std::unique_ptr<Transformer>> loaded_;
  /// By path.
  std::map<std::string, Generator> generators_;
};

}  // namespace gourmet
