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

std::unique_ptr<sentencepiece::SentencePieceProcessor> load_processor(const std::string& model) {
  auto processor = std::make_unique<sentencepiece::SentencePieceProcessor>();
  if (!processor->LoadFromSerializedProto(model).ok()) throw UserError("not a SentencePiece model, or a damaged one");
  return processor;
}

}  // namespace

std::string byte_piece_name(size_t value) { return fmt::format("<0x{:02X}>", value); }

PieceTable::PieceTable(std::string model) : model_(std::move(model)), processor_(load_processor(model_)) {
  read_pieces();
  check_round_trip();
}

PieceTable::PieceTable(std::string model, stored::Vocabulary::Imported imported)
    : model_(std::move(model)),
      processor_(load_processor(model_)),
      imported_(std::move(imported)),
      end_of_sentence_(imported_->end_of_sentence()) {
  if (!imported_->target_model().empty()) target_processor_ = load_processor(imported_->target_model());
  for (const std::string& piece : imported_->pieces()) spellings_.push_back(replace_all(piece, kWordBoundary, " "));
  Tokens special{end_of_sentence_, imported_->unknown(), imported_->decoder_start()};
  special.insert(special.end(), imported_->special().begin(), imported_->special().end());
  for (const Token token : special) {
    if (token < 0 || token >= size()) throw UserError("the vocabulary is damaged: it has no token {}", token);
    spellings_[token].clear();
  }
  for (Token piece = 0; piece < size(); ++piece) {
    if (!spellings_[piece].empty()) by_spelling_.emplace(spellings_[piece], piece);
  }
}

PieceTable::~PieceTable() = default;

void PieceTable::read_pieces() {
  spellings_.resize(processor_->GetPieceSize());
  for (Token piece = 0; piece < size(); ++piece) {
    if (processor_->IsControl(piece) || processor_->IsUnknown(piece)) continue;
    spellings_[piece] = replace_all(processor_->IdToPiece(piece), kWordBoundary, " ");
    if (!processor_->IsByte(piece)) by_spelling_.emplace(spellings_[piece], piece);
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
  encode_word(probe, false, tokens);
  std::string spelt;
  for (const Token token : tokens) spelt += spelling(token);
  if (spelt != ' ' + probe) refuse("changes text, or does not begin each word with the boundary");
}

Token PieceTable::unknown() const { return imported_ ? imported_->unknown() : processor_->unk_id(); }

const std::string& PieceTable::name(Token piece) const {
  return imported_ ? imported_->pieces(piece) : processor_->IdToPiece(piece);
}

std::optional<Token> PieceTable::find(std::string_view spelling) const {
  const auto found = by_spelling_.find(spelling);
  return found != by_spelling_.end() ? std::optional(found->second) : std::nullopt;
}

void PieceTable::encode_imported(std::string_view word, bool as_target, Tokens& tokens) const {
  for (const std::string& piece : (as_target ? target_processor_ : processor_)->EncodeAsPieces(word)) {
    tokens.push_back(find(replace_all(piece, kWordBoundary, " ")).value_or(unknown()));
  }
}

void PieceTable::encode_word(std::string_view word, bool as_target, Tokens& tokens) const {
  if (imported_) return encode_imported(word, as_target, tokens);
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
