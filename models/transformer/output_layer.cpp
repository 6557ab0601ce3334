#include "models/transformer/output_layer.h"

#include "common/errors.h"

namespace gourmet {

OutputLayer::OutputLayer(const Parameter& table, const Vocabulary& vocabulary, bool per_language, at::Device device,
                         const Parameter* bias)
    : table_(table),
      bias_(bias),
      vocabulary_(vocabulary),
      per_language_(per_language),
      most_classes_(per_language ? 0 : vocabulary.pieces()),
      list_starts_{0} {
  if (!per_language) return;
  if (bias != nullptr || vocabulary.is_imported()) {
    throw UserError(
        "an imported vocabulary or an output bias needs one softmax for all; set model.language_vocabulary=false");
  }
  const size_t languages = vocabulary.languages().size();
  sets_.resize((vocabulary.pieces() + 31) / 32 * languages);
  Tokens lists;
  for (Language language = 0; language < std::ssize(vocabulary.languages()); ++language) {
    const std::span<const Token> pieces = vocabulary.language_pieces(language);
    for (int i = 0; i < std::ssize(pieces); ++i) {
      kernels::PieceSet& set = sets_[pieces[i] / 32 * languages + language];
      if (set.members == 0) set.before = i;
      set.members |= 1U << (pieces[i] % 32);
    }
    most_classes_ = std::max(most_classes_, classes(language));
    lists.insert(lists.end(), pieces.begin(), pieces.end());
    lists.resize((lists.size() + 7) / 8 * 8, -1);
    list_starts_.push_back(static_cast<int32_t>(lists.size()));
  }
  lists_ = upload(lists, device);
  sets_on_device_ = upload(std::span(reinterpret_cast<const int32_t*>(sets_.data()), 2 * sets_.size()), device);
}

Tokens OutputLayer::spell(Tokens tokens, Language language) const {
  return per_language_ ? vocabulary_.respell(tokens, language) : std::move(tokens);
}

std::vector<LanguageSegment> OutputLayer::segments(const Rows& rows) const {
  return per_language_ ? rows.segments : std::vector<LanguageSegment>{{0, 0, rows.count()}};
}

int OutputLayer::classes(Language language) const {
  return per_language_ ? static_cast<int>(vocabulary_.language_pieces(language).size()) : vocabulary_.pieces();
}

Token OutputLayer::token(Language language, int index) const {
  return per_language_ ? vocabulary_.language_pieces(language)[index] : index;
}

int OutputLayer::index_of(Language language, Token token) const {
  if (!per_language_) return token;
  const int index = sets_[token / 32 * vocabulary_.languages().size() + language].index_of(token);
  TORCH_INTERNAL_ASSERT(index >= 0);
  return index;
}

}  // namespace gourmet
