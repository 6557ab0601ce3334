#include "models/aids/language_model.h"

#include "common/errors.h"
#include "models/transformer/inheritance.h"

namespace gourmet {

LanguageModel::LanguageModel(std::unique_ptr<Transformer> model, const Transformer& partner)
    : model_(std::move(model)), codes_(partner.vocabulary().languages()), classes_(*model_) {
  const Vocabulary& ours = model_->vocabulary();
  const Vocabulary& theirs = partner.vocabulary();
  if (ours.pieces_digest() != theirs.pieces_digest() ||
      model_->output().per_language() != partner.output().per_language()) {
    throw UserError(
        "the language model has other pieces; train it on the same corpus, or on one prepared with that as --vocab, "
        "with the same model.language_vocabulary");
  }
  for (Language language = 0; language < std::ssize(codes_); ++language) {
    const std::optional<Language> found = ours.find_language(codes_[language]);
    const bool fits = found && has_written(*model_, *found) &&
                      (!partner.output().per_language() ||
                       std::ranges::equal(ours.language_pieces(*found), theirs.language_pieces(language)));
    own_.push_back(fits ? found : std::nullopt);
  }
}

Language LanguageModel::own(Language language) const {
  if (const std::optional<Language> found = own_[language]) return *found;
  throw UserError(
      "the language model has not learnt '{}' in this corpus's pieces; train it on that too, or leave the language out",
      codes_[language]);
}

Tensor LanguageModel::logits(const Tensor& states, Language language) const {
  const OutputLayer& output = model_->output();
  const Language softmax = output.per_language() ? own(language) : 0;
  const int classes = output.classes(softmax);
  const Tensor result = classes_.of(softmax).weights.project(states).narrow(1, 0, classes).to(at::kFloat);
  return output.bias() != nullptr ? result.add(output.bias()->value.narrow(0, 0, classes)) : result;
}

}  // namespace gourmet
