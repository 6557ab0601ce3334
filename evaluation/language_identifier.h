#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace gourmet {

/// Picks the language whose character model makes a text most likely. All languages are equally likely beforehand.
class LanguageIdentifier {
 public:
  /// samples[language]: that language's training sentences. A language without any is never chosen. Only the
  /// first 80,000 characters of a sample are read, so its sentences should come in a random order.
  explicit LanguageIdentifier(const std::vector<std::vector<std::string>>& samples);

  /// -1 for text with nothing but white space, or if no language had a sample. Thread-safe.
  int identify(std::string_view text) const;

 private:
  struct Weight {
    uint32_t ngram;
    uint16_t language;
    int16_t value;
  };

  /// Sorted by n-gram, so that one look-up finds all the languages that know it.
  std::vector<Weight> weights_;
  /// Where the n-grams with each value of the hash's top bits begin.
  std::vector<uint32_t> bucket_starts_;
  /// Minus infinity for a language without a sample.
  std::vector<double> per_character_;
};

}  // namespace gourmet
