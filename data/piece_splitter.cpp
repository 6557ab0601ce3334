#include "data/piece_splitter.h"

#include <algorithm>

namespace gourmet {

// Of the ways to cut a piece, the one whose halves were both learnt first is as a rule the merge that made it.
PieceSplitter::PieceSplitter(const Vocabulary& vocabulary, double probability) : probability_(probability) {
  for (Token piece = 0; probability > 0 && piece < vocabulary.pieces(); ++piece) {
    std::array<Token, 2>& best = halves_.emplace_back(std::array{kNoToken, kNoToken});
    const std::string_view text = vocabulary.spelling(piece);
    for (size_t cut = 1; cut < text.size(); ++cut) {
      const std::optional<Token> left = vocabulary.find(text.substr(0, cut));
      const std::optional<Token> right = vocabulary.find(text.substr(cut));
      if (left && right && (best[0] == kNoToken || std::max(*left, *right) < std::ranges::max(best)))
        best = {*left, *right};
    }
  }
}

void PieceSplitter::append(Token piece, RandomKey key, Tokens& out) const {
  if (halves_[piece][0] == kNoToken || key.uniform() >= probability_) return out.push_back(piece);
  for (const int half : {0, 1}) append(halves_[piece][half], key.with(half), out);
}

Tokens PieceSplitter::operator()(Tokens tokens, RandomKey key, size_t most) const {
  if (probability_ == 0) return tokens;
  Tokens out;
  for (size_t i = 0; i < tokens.size(); ++i) append(tokens[i], key.with(i), out);
  return out.size() <= most ? out : tokens;
}

}  // namespace gourmet
