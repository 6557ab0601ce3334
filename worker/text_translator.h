#pragma once

#include "models/search/translator.h"

namespace gourmet {

/// Text in, text out: one line for each line, blank for blank.
class TextTranslator {
 public:
  TextTranslator(const Transformer& model, Language target, const TranslateOptions& options)
      : vocabulary_(model.vocabulary()), target_(target), translator_(model, options) {}

  /// A line longer than a training sentence is translated sentence by sentence. Throws a UserError, with the line's
  /// number among all those given so far, if one is not UTF-8.
  std::vector<std::string> translate(std::span<const std::string> lines);

  struct Counts {
    int64_t lines = 0;
    int64_t source_tokens = 0;
    int64_t target_tokens = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  void add_sources(const std::string& line, std::vector<Source>& sources) const;

  const Vocabulary& vocabulary_;
  Language target_;
  Translator translator_;
  Counts counts_;
};

}  // namespace gourmet
