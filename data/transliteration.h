#pragma once

#include <absl/container/flat_hash_map.h>
#include <unicode/uversion.h>

#include <memory>
#include <string>
#include <string_view>

U_NAMESPACE_BEGIN
class Transliterator;
U_NAMESPACE_END

namespace gourmet {

/// How a language's text is rewritten before it is cut into pieces.
struct Transliteration {
  /// Two ISO 15924 codes, as in "Deva-Gujr"; empty to keep the script.
  std::string scripts;
  bool strips_diacritics = false;
  /// Whether translations into the language go back to its usual script.
  bool reversible = false;

  bool operator==(const Transliteration&) const = default;
  bool changes_text() const { return !scripts.empty() || strips_diacritics; }
  /// The compound transform, as ICU takes it.
  std::string icu_name() const;
};

/// "Deva-Gujr", for Hindi and any of "Gujarati", "Gujr" and "Deva-Gujr". Throws a UserError if ICU has no such rules.
std::string script_change(const std::string& language, const std::string& wanted);

/// Rewrites text word by word, and remembers recent words. For one thread.
class Transliterator {
 public:
  /// From the language's usual writing to the model's.
  static Transliterator forward(const Transliteration& how);
  /// Back again, if that is `reversible`.
  static Transliterator backward(const Transliteration& how);

  /// Takes UTF-8. The result is the text itself if there is nothing to do, and otherwise clean.
  std::string operator()(std::string_view text);

 private:
  std::shared_ptr<const icu::Transliterator> rules_;
  absl::flat_hash_map<std::string, std::string> words_;
};

}  // namespace gourmet
