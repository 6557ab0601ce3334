#pragma once

#include "data/corpus.h"
#include "evaluation/language_identifier.h"
#include "worker/aids/aids.h"
#include "worker/assessment.pb.h"
#include "worker/report.h"

namespace gourmet {

/// Translates and scores a dev or test set. It goes through text, so the model's vocabulary need not be the corpus's.
class Assessment {
 public:
  Assessment(const Corpus& corpus, Vocabulary model_vocabulary)
      : corpus_(corpus), model_vocabulary_(std::move(model_vocabulary)) {}

  /// Takes the first `sentences` of each of these directions whose languages the model knows.
  void choose(std::span<const Direction> directions, int64_t sentences);
  bool empty() const { return directions_.empty(); }
  std::vector<Aids::Way> ways() const;

  /// Part `rank` of `ranks`, which may be empty. A positive `loss_batch_tokens` also gets each sentence's loss.
  Hypotheses translate(const Transformer& model, Aids& aids, const SearchOptions& search, int64_t loss_batch_tokens = 0,
                       int rank = 0, int ranks = 1) const;
  /// From now on, translates through this language of the model, except where it is the source or the target.
  void pivot_through(const std::string& code) { pivot_ = code; }
  /// From all the parts.
  Report score(std::span<const Hypotheses> parts);

 private:
  struct Chosen {
    Direction direction;
    Language model_source;
    Language model_target;
    int64_t sentences;
  };

  const LanguageIdentifier& identifier();

  const Corpus& corpus_;
  Vocabulary model_vocabulary_;
  std::vector<Chosen> directions_;
  std::string pivot_;
  std::optional<LanguageIdentifier> identifier_;
};

}  // namespace gourmet
