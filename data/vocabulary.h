#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/transliteration.h"

namespace gourmet {

using Token = int32_t;
using Tokens = std::vector<Token>;
/// Embeds as the zero vector.
inline constexpr Token kNoToken = -1;
/// An index into Vocabulary::languages().
using Language = int32_t;
/// [pieces]
using PieceCounts = std::vector<int64_t>;

/// The one vocabulary of a corpus and of its models: SentencePiece pieces, then one tag per language. No text encodes
/// to a tag. Copies are cheap, and every method may be called from several threads.
class Vocabulary {
 public:
  /// Reads what `serialize` wrote.
  static Vocabulary parse(std::string_view bytes);
  std::string serialize() const;

  /// A vocabulary with no languages yet. Throws a UserError unless the SentencePiece model can write any text exactly.
  static Vocabulary from_sentencepiece(std::string model);
  /// The content of a `.model` file.
  const std::string& sentencepiece_model() const;
  /// Equal for vocabularies that cut text into the same tokens.
  std::string pieces_digest() const;
  /// Whether it came with another toolkit's model. Then it may change or lose text, and has no pieces by language.
  bool is_imported() const;
  /// Adds languages, each from how often its training text has each piece. A language that is there keeps its pieces.
  Vocabulary with_languages(const std::map<std::string, PieceCounts>& counts,
                            const std::map<std::string, Transliteration>& transliterations = {}) const;
  /// The same languages, with a SentencePiece model that begins with the same pieces.
  Vocabulary with_sentencepiece(std::string model) const;

  /// Pieces are the tokens [0, pieces()): all that a model can write.
  int pieces() const;
  /// Pieces and tags.
  int size() const { return pieces() + static_cast<int>(languages().size()); }
  Token end_of_sentence() const;
  /// Only an imported vocabulary encodes any text to it.
  Token unknown() const;
  /// What comes before a source's pieces; kNoToken for nothing.
  Token source_tag(Language source, Language target) const;
  /// Whether that depends on the source's language.
  bool needs_source_language() const;
  /// The decoder's inputs before the first piece: as many for every language.
  Tokens decoder_prefix(Language target) const;
  /// With a space for the word boundary; empty for a special symbol.
  const std::string& spelling(Token piece) const;
  /// As SentencePiece writes a piece; a tag is <2de>.
  std::string name(Token token) const;
  /// The piece, other than a byte, that is spelt so.
  std::optional<Token> find(std::string_view spelling) const;
  /// Whether the piece alone shows nothing: white space, a control character or a special symbol.
  bool is_blank(Token piece) const;

  /// Language codes, sorted.
  const std::vector<std::string>& languages() const;
  /// Throws a UserError that lists the known codes.
  Language language(std::string_view code) const;
  std::optional<Language> find_language(std::string_view code) const;
  /// An imported model may list only its targets, and takes anything as a source.
  bool can_read(std::string_view code) const;
  /// What text in this language goes through before `encode`. None for a language that it does not have.
  Transliteration transliteration(std::string_view code) const;

  /// A copy that cuts text as the model wants it for this language, which matters to some imported ones. Otherwise text
  /// is cut as a source.
  Vocabulary for_text_in(std::string_view code) const;
  bool cuts_as_target() const { return cuts_as_target_; }

  /// Cleans the text and splits it into pieces, with no end-of-sentence token. Throws a UserError if it is not UTF-8.
  Tokens encode(std::string_view text) const;
  /// The same for text that follows other text with no space.
  Tokens encode_joined(std::string_view text) const;
  /// Appends the pieces of one word of clean text. A text's pieces are those of its words.
  void encode_word(std::string_view word, Tokens& tokens) const;
  /// Clean, valid UTF-8 on one line, whatever the pieces.
  std::string decode(std::span<const Token> tokens) const;

  /// The pieces that a language is written with, ascending: those common in its training text, the word boundary,
  /// every byte and the end of sentence.
  std::span<const Token> language_pieces(Language language) const;
  /// The same text in the language's own pieces: each foreign piece is split, into bytes as the last resort.
  Tokens respell(std::span<const Token> tokens, Language language) const;

 private:
  struct State;

  Token tag(Language language) const;

  std::shared_ptr<const State> state_;
  bool cuts_as_target_ = false;
};

}  // namespace gourmet
