#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "data/stored.pb.h"
#include "data/vocabulary.h"

namespace sentencepiece {
class SentencePieceProcessor;
}

namespace gourmet {

/// How SentencePiece writes a space.
inline constexpr std::string_view kWordBoundary = "\u2581";

/// "<0x41>"
std::string byte_piece_name(size_t value);

/// A SentencePiece model, and the bytes that each piece stands for. Gourmet's own have byte fallback; an imported one
/// may lose text, and numbers the pieces in its own way.
class PieceTable {
 public:
  /// Throws a UserError unless the model can write any clean text exactly.
  explicit PieceTable(std::string model);
  PieceTable(std::string model, stored::Vocabulary::Imported imported);
  ~PieceTable();

  const std::string& model() const { return model_; }
  const std::optional<stored::Vocabulary::Imported>& imported() const { return imported_; }
  int size() const { return static_cast<int>(spellings_.size()); }
  Token end_of_sentence() const { return end_of_sentence_; }
  Token unknown() const;
  Token word_boundary() const { return word_boundary_; }
  Token byte(char value) const { return bytes_[static_cast<unsigned char>(value)]; }
  /// With a space for the word boundary; empty for a special symbol.
  const std::string& spelling(Token piece) const { return spellings_[piece]; }
  /// As SentencePiece writes it.
  const std::string& name(Token piece) const;
  /// The piece, other than a byte, that is spelt so.
  std::optional<Token> find(std::string_view spelling) const;

  void encode_word(std::string_view word, bool as_target, Tokens& tokens) const;

 private:
  void read_pieces();
  void encode_imported(std::string_view word, bool as_target, Tokens& tokens) const;
  void check_round_trip() const;

  std::string model_;
  std::unique_ptr<sentencepiece::SentencePieceProcessor> processor_;
  std::optional<stored::Vocabulary::Imported> imported_;
  std::unique_ptr<sentencepiece::SentencePieceProcessor> target_processor_;
  std::vector<std::string> spellings_;
  /// Neither bytes nor special symbols.
  absl::flat_hash_map<std::string_view, Token> by_spelling_;
  std::array<Token, 256> bytes_{};
  Token end_of_sentence_ = 0;
  Token word_boundary_ = 0;
};

}  // namespace gourmet
