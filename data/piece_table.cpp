#include "data/piece_table.h"

#include <sentencepiece_processor.h>

#include "common/errors.h"

namespace gourmet {
namespace {

/// SentencePiece takes a literal U+2581 for a space, so it gets this instead, which clean text never holds.
constexpr std::string_view kBoundaryStandIn = "\x01";

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced(text);
  for (size_t at = replaced.find(from); at != std::string::npos; at = replaced.find(from, at + to.size())) {
    replaced.replace(at, from.size(), to);
  }
  return replaced;
}

[[noreturn]] void refuse(std::string_view fault) {
  throw UserError(
      "the SentencePiece model {}; train it with --byte_fallback --normalization_rule_name=identity, or let "
      "`gourmet prepare` make one",
      fault);
}

}  // namespace

std::string byte_piece_name(size_t value) { return fmt::format("<0x{:02X}>", value); }

PieceTable::PieceTable(std::string model)
    : model_(std::move(model)), processor_(std::make_unique<sentencepiece::SentencePieceProcessor>()) {
  if (!processor_->LoadFromSerializedProto(model_).ok()) throw UserError("not a SentencePiece model, or a damaged one");
  read_pieces();
  check_round_trip();
}

PieceTable::~PieceTable() = default;

void PieceTable::read_pieces() {
  spellings_.resize(processor_->GetPieceSize());
  for (Token piece = 0; piece < size(); ++piece) {
    if (processor_->IsControl(piece) || processor_->IsUnknown(piece)) continue;
    spellings_[piece] = replace_all(processor_->IdToPiece(piece), kWordBoundary, " ");
  }
  for (size_t value = 0; value < bytes_.size(); ++value) {
    bytes_[value] = processor_->PieceToId(byte_piece_name(value));
    if (!processor_->IsByte(bytes_[value])) refuse("has no byte fallback");
    spellings_[bytes_[value]] = static_cast<char>(value);
  }
  end_of_sentence_ = processor_->eos_id();
  if (end_of_sentence_ < 0) refuse("has no end-of-sentence piece");
  const auto boundary = find(" ");
  if (!boundary) refuse("has no piece for the word boundary");
  word_boundary_ = *boundary;
}

void PieceTable::check_round_trip() const {
  // A capital, a full-width comma and a ligature: each stock normalisation changes one of them.
  const std::string probe = "A\uFF0C\uFB01";
  Tokens tokens;
  encode_word(probe, tokens);
  std::string spelt;
  for (const Token token : tokens) spelt += spelling(token);
  if (spelt != ' ' + probe) refuse("changes text, or does not begin each word with the boundary");
}

std::optional<Token> PieceTable::find(std::string_view spelling) const {
  const Token piece = processor_->PieceToId(replace_all(spelling, " ", kWordBoundary));
  return spellings_[piece] == spelling ? std::optional(piece) : std::nullopt;
}

void PieceTable::encode_word(std::string_view word, Tokens& tokens) const {
  std::vector<int> pieces;
  const auto status = processor_->Encode(replace_all(word, kWordBoundary, kBoundaryStandIn), &pieces);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  for (const Token piece : pieces) {
    if (spelling(piece) == kBoundaryStandIn) {
      for (const char value : kWordBoundary) tokens.push_back(byte(value));
    } else {
      tokens.push_back(piece);
    }
  }
}

}  // namespace gourmet
