#include "data/transliteration.h"

#include <unicode/locid.h>
#include <unicode/translit.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include <mutex>

#include "common/errors.h"
#include "data/cleaning.h"
#include "data/inuktitut.h"
#include "data/language_codes.h"

namespace gourmet {
namespace {

constexpr const char* kInuktitut = "Cans-Latn/ICI";

void register_inuktitut() {
  for (const auto& [name, way] : {std::pair{kInuktitut, UTRANS_FORWARD}, {"Latn-Cans/ICI", UTRANS_REVERSE}}) {
    UParseError place;
    UErrorCode status = U_ZERO_ERROR;
    icu::Transliterator* rules =
        icu::Transliterator::createFromRules(name, icu::UnicodeString::fromUTF8(inuktitut_rules()), way, place, status);
    if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
    icu::Transliterator::registerInstance(rules);
  }
}

/// Null if ICU has none.
std::shared_ptr<const icu::Transliterator> icu_rules(const std::string& name, UTransDirection way = UTRANS_FORWARD) {
  static std::once_flag registered;
  std::call_once(registered, register_inuktitut);
  UErrorCode status = U_ZERO_ERROR;
  return std::shared_ptr<const icu::Transliterator>(
      icu::Transliterator::createInstance(icu::UnicodeString::fromUTF8(name), way, status));
}

std::string script_code(const std::string& name) {
  const int script = u_getPropertyValueEnum(UCHAR_SCRIPT, name.c_str());
  if (script == UCHAR_INVALID_CODE)
    throw UserError("'{}' is no script; give its English name or its ISO 15924 code, such as Latin or Gujr", name);
  return uscript_getShortName(static_cast<UScriptCode>(script));
}

std::string usual_script(const std::string& language) {
  UErrorCode status = U_ZERO_ERROR;
  icu::Locale locale(language.c_str());
  locale.addLikelySubtags(status);
  return locale.getScript();
}

}  // namespace

std::string Transliteration::icu_name() const {
  // Accents, and the vowel points of Arabic and Hebrew. Other marks, such as Indic vowel signs, are letters.
  constexpr std::string_view kStrip = R"(NFD; [\u0300-\u036F\u064B-\u065F\u0670[[:Hebrew:]&[:Mn:]]] Remove; NFC)";
  return fmt::format("{}{}{}", scripts, !scripts.empty() && strips_diacritics ? "; " : "",
                     strips_diacritics ? kStrip : "");
}

std::string script_change(const std::string& language, const std::string& wanted) {
  const size_t dash = wanted.find('-');
  const std::string to = script_code(wanted.substr(dash + 1));
  std::string from = dash == std::string::npos ? usual_script(language) : script_code(wanted.substr(0, dash));
  if (from.empty() || from == to) {
    throw UserError("--transliterate: say which script '{}' is written in, as in {}={}-{}", language, language,
                    to == "Cyrl" ? "Latn" : "Cyrl", to);
  }
  // These writing systems mix several scripts, or are variants of Han.
  if (to == "Latn" && (from == "Jpan" || from == "Kore" || from == "Hans" || from == "Hant")) from = "Any";
  std::string name = fmt::format("{}-{}", from, to);
  const std::string_view base = base_language(language);
  if (name == "Cans-Latn" && (base == "iu" || base == "iku" || base == "ike" || base == "ikt")) return kInuktitut;
  if (!icu_rules(name)) throw UserError("--transliterate: ICU has no rules from {} to {}; try Latin", from, to);
  return name;
}

Transliterator Transliterator::forward(const Transliteration& how) {
  Transliterator made;
  if (!how.changes_text()) return made;
  made.rules_ = icu_rules(how.icu_name());
  if (!made.rules_) throw UserError("this build's ICU has no rules for {}; build with a newer one", how.scripts);
  return made;
}

Transliterator Transliterator::backward(const Transliteration& how) {
  Transliterator made;
  if (how.reversible) made.rules_ = icu_rules(how.scripts, UTRANS_REVERSE);
  return made;
}

std::string Transliterator::operator()(std::string_view text) {
  constexpr size_t kMostWords = 1 << 17;
  constexpr size_t kLongestKept = 128;
  if (!rules_) return std::string(text);
  std::string rewritten;
  for_each_word(clean_text(text), [&](std::string_view word) {
    if (words_.size() == kMostWords) words_.clear();
    const auto [entry, is_new] = words_.try_emplace(word);
    if (is_new) {
      icu::UnicodeString letters = icu::UnicodeString::fromUTF8(word);
      rules_->transliterate(letters);
      letters.toUTF8String(entry->second);
    }
    rewritten.append(entry->second) += ' ';
    if (word.size() > kLongestKept) words_.erase(entry);
  });
  return clean_text(rewritten);
}

}  // namespace gourmet
