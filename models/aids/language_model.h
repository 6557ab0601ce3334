#pragma once

#include "models/transformer/class_cache.h"

namespace gourmet {

/// A model whose decoder has been trained with no source, as another model consults it. Its weights stay as they are.
/// Languages are numbered as the partner numbers them.
class LanguageModel {
 public:
  /// Throws a UserError unless the two have the same pieces.
  LanguageModel(std::unique_ptr<Transformer> model, const Transformer& partner);

  const Transformer& model() const { return *model_; }
  /// Its own number for the language. Throws a UserError unless it has learnt that, with the partner's classes.
  Language own(Language language) const;
  /// [rows, classes] in fp32, from its decoder's states.
  Tensor logits(const Tensor& states, Language language) const;

 private:
  std::unique_ptr<Transformer> model_;
  std::vector<std::string> codes_;
  std::vector<std::optional<Language>> own_;
  mutable ClassCache classes_;
};

}  // namespace gourmet
