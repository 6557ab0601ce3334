#pragma once

#include "data/vocabulary.h"

namespace gourmet {

/// Between one language's text, as people write it, and the pieces of a vocabulary. For one thread.
class TextCoder {
 public:
  /// The vocabulary need not have the language.
  TextCoder(const Vocabulary& vocabulary, const std::string& language);

  /// The text as the vocabulary has seen the language written. It must be UTF-8.
  std::string rewrite(std::string_view text) { return forward_(text); }
  Tokens encode_source(std::string_view text) { return for_sources_.encode(rewrite(text)); }
  Tokens encode_target(std::string_view text) { return for_targets_.encode(rewrite(text)); }
  std::string decode(std::span<const Token> tokens) { return backward_(for_sources_.decode(tokens)); }

 private:
  Vocabulary for_sources_;
  Vocabulary for_targets_;
  Transliterator forward_;
  Transliterator backward_;
};

/// The same for whichever of a vocabulary's languages come up.
class TextCoders {
 public:
  explicit TextCoders(Vocabulary vocabulary) : vocabulary_(std::move(vocabulary)) {}

  std::string decode(std::span<const Token> tokens, Language language) {
    return coders_.try_emplace(language, vocabulary_, vocabulary_.languages()[language]).first->second.decode(tokens);
  }

 private:
  Vocabulary vocabulary_;
  std::map<Language, TextCoder> coders_;
};

/// Carries sentences from one vocabulary's pieces to another's, through text unless the two agree. For one thread.
class Recoder {
 public:
  Recoder(Vocabulary from, Vocabulary to);

  Tokens source(Tokens tokens, const std::string& language) { return recode(std::move(tokens), language, false); }
  Tokens target(Tokens tokens, const std::string& language) { return recode(std::move(tokens), language, true); }

 private:
  Tokens recode(Tokens tokens, const std::string& language, bool as_target);

  Vocabulary from_;
  Vocabulary to_;
  bool same_pieces_;
  /// By language; nothing where tokens stay as they are.
  std::map<std::string, std::optional<std::pair<TextCoder, TextCoder>>> coders_;
};

}  // namespace gourmet
