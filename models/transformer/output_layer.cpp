#include "models/transformer/output_layer.h"

#include <algorithm>

namespace gourmet {

OutputClasses::OutputClasses(const Parameter& table, std::span<const Token> pieces, int all_pieces)
    : table_(&table), pieces_(pieces) {
  if (pieces.empty()) {
    weights.value = table.value.narrow(0, 0, all_pieces);
  } else {
    indices_ = upload(pieces, table.value.device());
    weights.value = table.value.index_select(0, indices_);
  }
}

int OutputClasses::index_of(Token token) const {
  if (pieces_.empty()) return token;
  const auto found = std::ranges::lower_bound(pieces_, token);
  TORCH_INTERNAL_ASSERT(found != pieces_.end() && *found == token);
  return static_cast<int>(found - pieces_.begin());
}

Tensor OutputClasses::gradient_buffer() const {
  return pieces_.empty() ? table_->gradient.narrow(0, 0, weights.value.size(0))
                         : at::zeros_like(weights.value, at::kFloat);
}

void OutputClasses::commit_gradient(const Tensor& buffer) const {
  if (!pieces_.empty()) table_->gradient.index_add_(0, indices_, buffer);
}

Tokens OutputLayer::spell(Tokens tokens, Language language) const {
  return per_language_ ? vocabulary_.respell(tokens, language) : std::move(tokens);
}

std::vector<LanguageSegment> OutputLayer::segments(const Rows& rows) const {
  return per_language_ ? rows.segments : std::vector<LanguageSegment>{{0, 0, rows.count()}};
}

OutputClasses OutputLayer::classes(Language language) const {
  return {table_, per_language_ ? vocabulary_.language_pieces(language) : std::span<const Token>(),
          vocabulary_.pieces()};
}

}  // namespace gourmet
