#include "data/vocabulary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/piece_table.h"
#include "data/stored.pb.h"

namespace gourmet {
namespace {

/// A language's rarest pieces count as noise, such as stray foreign text, up to one in this many of its tokens.
constexpr int64_t kTokensPerNoiseToken = 10'000;

/// The lowest count of a piece that is not noise. Pieces with equal counts stay or go together.
int64_t lowest_common_count(const PieceCounts& counts) {
  std::map<int64_t, int64_t> tokens_by_count;
  int64_t total = 0;
  for (const int64_t count : counts) {
    if (count > 0) tokens_by_count[count] += count;
    total += count;
  }
  int64_t noise = 0;
  for (const auto& [count, tokens] : tokens_by_count) {
    noise += tokens;
    if (noise * kTokensPerNoiseToken >= total) return count;
  }
  return 1;
}

Tokens choose_own_pieces(const PieceTable& table, PieceCounts counts) {
  const int64_t common = lowest_common_count(counts);
  counts[table.end_of_sentence()] = counts[table.word_boundary()] = common;
  for (int value = 0; value < 256; ++value) counts[table.byte(static_cast<char>(value))] = common;
  Tokens pieces;
  for (Token piece = 0; piece < table.size(); ++piece) {
    if (counts[piece] >= common) pieces.push_back(piece);
  }
  return pieces;
}

/// Takes the longest own piece that fits, again and again, and a byte where none does.
void spell(std::string_view text, const PieceTable& table, const std::vector<bool>& is_own, Tokens& tokens) {
  while (!text.empty()) {
    Token piece = table.byte(text.front());
    for (size_t length = text.size(); length > 0; --length) {
      const auto found = table.find(text.substr(0, length));
      if (found && is_own[*found]) {
        piece = *found;
        break;
      }
    }
    tokens.push_back(piece);
    text.remove_prefix(table.spelling(piece).size());
  }
}

}  // namespace

struct Vocabulary::State {
  std::shared_ptr<const PieceTable> table;
  std::vector<std::string> languages;
  /// [languages], each ascending.
  std::vector<Tokens> own_pieces;
  /// [languages, pieces]
  std::vector<std::vector<bool>> is_own;

  static std::shared_ptr<const State> make(std::shared_ptr<const PieceTable> table,
                                           const std::map<std::string, Tokens>& pieces_by_language) {
    auto state = std::make_shared<State>(State{.table = std::move(table)});
    for (const auto& [code, pieces] : pieces_by_language) {
      state->languages.push_back(code);
      state->own_pieces.push_back(pieces);
      std::vector<bool>& is_own = state->is_own.emplace_back(state->table->size());
      for (const Token piece : pieces) {
        if (piece < 0 || piece >= state->table->size()) throw UserError("the vocabulary is damaged");
        is_own[piece] = true;
      }
    }
    return state;
  }
};

Vocabulary Vocabulary::parse(std::string_view bytes) {
  stored::Vocabulary message;
  if (!message.ParseFromString(bytes)) throw UserError("the vocabulary is damaged");
  std::map<std::string, Tokens> pieces;
  for (const auto& language : message.languages()) {
    pieces[language.code()].assign(language.pieces().begin(), language.pieces().end());
  }
  Vocabulary vocabulary;
  vocabulary.state_ = State::make(std::make_shared<PieceTable>(message.sentencepiece_model()), pieces);
  return vocabulary;
}

std::string Vocabulary::serialize() const {
  stored::Vocabulary message;
  message.set_sentencepiece_model(sentencepiece_model());
  for (size_t i = 0; i < languages().size(); ++i) {
    auto* language = message.add_languages();
    language->set_code(languages()[i]);
    language->mutable_pieces()->Assign(state_->own_pieces[i].begin(), state_->own_pieces[i].end());
  }
  return message.SerializeAsString();
}

Vocabulary Vocabulary::from_sentencepiece(std::string model) {
  Vocabulary vocabulary;
  vocabulary.state_ = State::make(std::make_shared<PieceTable>(std::move(model)), {});
  return vocabulary;
}

const std::string& Vocabulary::sentencepiece_model() const { return state_->table->model(); }

Vocabulary Vocabulary::with_languages(const std::map<std::string, PieceCounts>& counts) const {
  std::map<std::string, Tokens> pieces;
  for (size_t i = 0; i < languages().size(); ++i) pieces[languages()[i]] = state_->own_pieces[i];
  for (const auto& [code, language_counts] : counts) {
    if (!pieces.contains(code)) pieces[code] = choose_own_pieces(*state_->table, language_counts);
  }
  Vocabulary vocabulary;
  vocabulary.state_ = State::make(state_->table, pieces);
  return vocabulary;
}

int Vocabulary::pieces() const { return state_->table->size(); }

Token Vocabulary::end_of_sentence() const { return state_->table->end_of_sentence(); }

bool Vocabulary::is_blank(Token piece) const {
  return piece >= pieces() || is_blank_text(state_->table->spelling(piece));
}

const std::vector<std::string>& Vocabulary::languages() const { return state_->languages; }

Language Vocabulary::language(std::string_view code) const {
  const auto found = std::ranges::find(languages(), code);
  if (found == languages().end()) {
    throw UserError("unknown language '{}'; choose from: {}", code, fmt::join(languages(), ", "));
  }
  return static_cast<Language>(found - languages().begin());
}

Tokens Vocabulary::encode(std::string_view text) const {
  if (!is_utf8(text)) throw UserError("the text is not UTF-8; convert it first, with iconv for example");
  Tokens tokens;
  for_each_word(clean_text(text), [&](std::string_view word) { encode_word(word, tokens); });
  return tokens;
}

void Vocabulary::encode_word(std::string_view word, Tokens& tokens) const { state_->table->encode_word(word, tokens); }

std::string Vocabulary::decode(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) {
    if (token >= 0 && token < pieces()) text += state_->table->spelling(token);
  }
  return clean_text(text);
}

std::span<const Token> Vocabulary::language_pieces(Language language) const { return state_->own_pieces[language]; }

Tokens Vocabulary::respell(std::span<const Token> tokens, Language language) const {
  const PieceTable& table = *state_->table;
  const std::vector<bool>& is_own = state_->is_own[language];
  Tokens respelt;
  respelt.reserve(tokens.size() + 1);  // Callers append the end of sentence.
  for (const Token token : tokens) {
    if (token >= table.size()) continue;
    if (is_own[token]) {
      respelt.push_back(token);
    } else {
      spell(table.spelling(token), table, is_own, respelt);
    }
  }
  return respelt;
}

}  // namespace gourmet
