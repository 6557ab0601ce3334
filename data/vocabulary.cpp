#include "data/vocabulary.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "common/errors.h"
#include "common/files.h"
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
  using Stored = stored::Vocabulary::Language;

  std::shared_ptr<const PieceTable> table;
  std::vector<std::string> languages;
  /// [languages]
  std::vector<Stored> stored;
  /// [languages, pieces]
  std::vector<std::vector<bool>> is_own;

  static Vocabulary make(std::shared_ptr<const PieceTable> table, std::vector<Stored> languages) {
    std::ranges::sort(languages, {}, &Stored::code);
    auto state = std::make_shared<State>(State{.table = std::move(table), .stored = std::move(languages)});
    const int size = state->table->size();
    for (const Stored& language : state->stored) {
      state->languages.push_back(language.code());
      std::vector<bool>& is_own = state->is_own.emplace_back(size);
      if (language.tag() < kNoToken || language.tag() >= size) throw UserError("the vocabulary is damaged");
      for (const Token piece : language.pieces()) {
        if (piece < 0 || piece >= size) throw UserError("the vocabulary is damaged");
        is_own[piece] = true;
      }
    }
    Vocabulary vocabulary;
    vocabulary.state_ = std::move(state);
    return vocabulary;
  }
};

Vocabulary Vocabulary::parse(std::string_view bytes) {
  stored::Vocabulary message;
  if (!message.ParseFromString(bytes)) throw UserError("the vocabulary is damaged");
  const std::string& model = message.sentencepiece_model();
  return State::make(message.has_imported() ? std::make_shared<PieceTable>(model, message.imported())
                                            : std::make_shared<PieceTable>(model),
                     {message.languages().begin(), message.languages().end()});
}

std::string Vocabulary::serialize() const {
  stored::Vocabulary message;
  message.set_sentencepiece_model(sentencepiece_model());
  message.mutable_languages()->Assign(state_->stored.begin(), state_->stored.end());
  if (is_imported()) *message.mutable_imported() = *state_->table->imported();
  return message.SerializeAsString();
}

Vocabulary Vocabulary::from_sentencepiece(std::string model) {
  return State::make(std::make_shared<PieceTable>(std::move(model)), {});
}

const std::string& Vocabulary::sentencepiece_model() const { return state_->table->model(); }

std::string Vocabulary::pieces_digest() const {
  return checksum(sentencepiece_model() + (is_imported() ? state_->table->imported()->SerializeAsString() : ""));
}

bool Vocabulary::is_imported() const { return state_->table->imported().has_value(); }

Vocabulary Vocabulary::with_sentencepiece(std::string model) const {
  return State::make(std::make_shared<PieceTable>(std::move(model)), state_->stored);
}

Vocabulary Vocabulary::with_languages(const std::map<std::string, PieceCounts>& counts,
                                      const std::map<std::string, Transliteration>& transliterations) const {
  std::vector<State::Stored> all = state_->stored;
  for (const auto& [code, language_counts] : counts) {
    if (find_language(code)) continue;
    all.emplace_back().set_code(code);
    if (const auto found = transliterations.find(code); found != transliterations.end()) {
      all.back().set_scripts(found->second.scripts);
      all.back().set_strips_diacritics(found->second.strips_diacritics);
      all.back().set_reversible(found->second.reversible);
    }
    if (is_imported()) continue;
    const Tokens own = choose_own_pieces(*state_->table, language_counts);
    all.back().mutable_pieces()->Assign(own.begin(), own.end());
  }
  return State::make(state_->table, std::move(all));
}

int Vocabulary::pieces() const { return state_->table->size(); }

Token Vocabulary::end_of_sentence() const { return state_->table->end_of_sentence(); }

Token Vocabulary::unknown() const { return state_->table->unknown(); }

bool Vocabulary::is_blank(Token piece) const {
  return piece >= pieces() || is_blank_text(state_->table->spelling(piece));
}

const std::vector<std::string>& Vocabulary::languages() const { return state_->languages; }

std::optional<Language> Vocabulary::find_language(std::string_view code) const {
  const auto found = std::ranges::find(languages(), code);
  return found != languages().end() ? std::optional<Language>(found - languages().begin()) : std::nullopt;
}

Language Vocabulary::language(std::string_view code) const {
  if (const std::optional<Language> found = find_language(code)) return *found;
  throw UserError("unknown language '{}'; choose from: {}", code, fmt::join(languages(), ", "));
}

bool Vocabulary::can_read(std::string_view code) const {
  return find_language(code) || (is_imported() && !needs_source_language());
}

Transliteration Vocabulary::transliteration(std::string_view code) const {
  const std::optional<Language> found = find_language(code);
  if (!found) return {};
  const State::Stored& language = state_->stored[*found];
  return {language.scripts(), language.strips_diacritics(), language.reversible()};
}

Vocabulary Vocabulary::for_text_in(std::string_view code) const {
  Vocabulary copy = *this;
  const std::optional<Language> found = find_language(code);
  copy.cuts_as_target_ =
      found && is_imported() && state_->stored[*found].has_tag() && !state_->table->imported()->target_model().empty();
  return copy;
}

Token Vocabulary::tag(Language language) const {
  return state_->stored[language].has_tag() ? state_->stored[language].tag() : pieces() + language;
}

bool Vocabulary::needs_source_language() const { return is_imported() && state_->table->imported()->tags_both_sides(); }

Token Vocabulary::source_tag(Language source, Language target) const {
  return tag(needs_source_language() ? source : target);
}

Tokens Vocabulary::decoder_prefix(Language target) const {
  if (!is_imported()) return {kNoToken};
  const Token start = state_->table->imported()->decoder_start();
  return needs_source_language() ? Tokens{start, tag(target)} : Tokens{start};
}

const std::string& Vocabulary::spelling(Token piece) const { return state_->table->spelling(piece); }

std::string Vocabulary::name(Token token) const {
  return token < pieces() ? state_->table->name(token) : fmt::format("<2{}>", languages()[token - pieces()]);
}

std::optional<Token> Vocabulary::find(std::string_view spelling) const { return state_->table->find(spelling); }

Tokens Vocabulary::encode(std::string_view text) const {
  if (!is_utf8(text)) throw UserError("the text is not UTF-8; convert it first, with iconv for example");
  Tokens tokens;
  for_each_word(clean_text(text), [&](std::string_view word) { encode_word(word, tokens); });
  return tokens;
}

Tokens Vocabulary::encode_joined(std::string_view text) const {
  Tokens tokens = encode(text);
  if (tokens.empty() || !spelling(tokens[0]).starts_with(' ')) return tokens;
  const std::optional<Token> bare = find(spelling(tokens[0]).substr(1));
  if (bare) tokens[0] = *bare;
  if (!bare && tokens.size() > 1) tokens.erase(tokens.begin());
  return tokens;
}

void Vocabulary::encode_word(std::string_view word, Tokens& tokens) const {
  state_->table->encode_word(word, cuts_as_target_, tokens);
}

std::string Vocabulary::decode(std::span<const Token> tokens) const {
  std::string text;
  for (const Token token : tokens) {
    if (token >= 0 && token < pieces()) text += state_->table->spelling(token);
  }
  return clean_text(text);
}

std::span<const Token> Vocabulary::language_pieces(Language language) const {
  return state_->stored[language].pieces();
}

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
