#include "launch/demo/locale_corpus.h"

#include <unicode/datefmt.h>
#include <unicode/listformatter.h>
#include <unicode/numberformatter.h>
#include <unicode/rbnf.h>
#include <unicode/timezone.h>

#include <algorithm>
#include <map>
#include <memory>
#include <unordered_set>
#include <vector>

#include "common/errors.h"
#include "common/files.h"
#include "common/random.h"

namespace gourmet {
namespace {

// The inventories are small so that, in seven languages, most words get one of a thousand pieces to themselves.
constexpr std::array kLanguages{"ar", "de", "en", "fr", "nl", "ru", "zh"};
constexpr std::array kPlaces{"BR", "CA", "CH", "CN", "DE", "EG", "ES", "FR", "GR", "IN",
                             "IT", "JP", "MA", "MX", "NL", "NO", "PL", "RU", "SE", "TR"};
constexpr std::array kUnits{"currency/EUR",   "currency/USD", "currency/GBP",  "currency/CHF",
                            "unit/kilometer", "unit/meter",   "unit/kilogram", "unit/liter",
                            "unit/minute",    "unit/hour",    "unit/day",      "unit/week"};
constexpr double kMillisecondsPerDay = 86'400'000;
constexpr int kFirstDay = 10'957;  // 1 January 2000, counted from 1970
constexpr int kDays = 30 * 365;

enum class Part { number, amount, place, day, date };

/// Nearly all make four words or more, which BLEU needs, and few make more than 14 pieces.
const std::vector<std::vector<Part>> kShapes = {{Part::date},
                                                {Part::number, Part::amount},
                                                {Part::amount, Part::number},
                                                {Part::day, Part::place},
                                                {Part::amount, Part::day},
                                                {Part::place, Part::place, Part::number},
                                                {Part::place, Part::amount, Part::amount},
                                                {Part::place, Part::place, Part::place, Part::place}};

/// ICU's calls do nothing once a status has failed, so one check serves a run of them.
void check(UErrorCode status) {
  if (U_FAILURE(status)) throw std::runtime_error(fmt::format("ICU's locale data failed: {}", u_errorName(status)));
}

/// Without the soft hyphens, direction marks and no-break spaces that ICU adds for typesetting.
std::string plain_text(icu::UnicodeString text) {
  for (const char16_t mark : {u'\u00ad', u'\u061c', u'\u200e', u'\u200f'}) text.findAndReplace(mark, {});
  for (const char16_t space : {u'\u00a0', u'\u202f'}) text.findAndReplace(space, u' ');
  std::string utf8;
  return text.toUTF8String(utf8);
}

/// Words an item in one language. An item is a random key: it decides the meaning, whatever the language.
class Writer {
 public:
  explicit Writer(const std::string& language) : locale_((language + "@calendar=gregorian;numbers=latn").c_str()) {
    UErrorCode status = U_ZERO_ERROR;
    numbers_ = std::make_unique<icu::RuleBasedNumberFormat>(icu::URBNF_SPELLOUT, locale_, status);
    days_.reset(icu::DateFormat::createInstanceForSkeleton("EEEEdMMMM", locale_, status));
    dates_.reset(icu::DateFormat::createInstanceForSkeleton("EEEEdMMMMy", locale_, status));
    lists_[0].reset(icu::ListFormatter::createInstance(locale_, ULISTFMT_TYPE_AND, ULISTFMT_WIDTH_WIDE, status));
    lists_[1].reset(icu::ListFormatter::createInstance(locale_, ULISTFMT_TYPE_OR, ULISTFMT_WIDTH_WIDE, status));
    for (const char* unit : kUnits) {
      const auto skeleton = icu::UnicodeString(unit) + " unit-width-full-name precision-integer";
      amounts_.push_back(icu::number::NumberFormatter::forSkeleton(skeleton, status).locale(locale_));
    }
    check(status);
    days_->setTimeZone(*icu::TimeZone::getGMT());
    dates_->setTimeZone(*icu::TimeZone::getGMT());
    for (const char* place : kPlaces) icu::Locale("", place).getDisplayCountry(locale_, places_.emplace_back());
  }

  std::string write(RandomKey item) const {
    UErrorCode status = U_ZERO_ERROR;
    std::vector<icu::UnicodeString> parts;
    for (const Part part : kShapes[item.below(kShapes.size())])
      parts.push_back(write(part, parts.size(), item, status));
    icu::UnicodeString text;
    lists_[item.with("list").below(2)]->format(parts.data(), static_cast<int32_t>(parts.size()), text, status);
    check(status);
    return plain_text(text);
  }

 private:
  icu::UnicodeString write(Part part, size_t position, RandomKey item, UErrorCode& status) const {
    const RandomKey key = item.with(position);
    icu::UnicodeString text;
    switch (part) {
      case Part::number:
        return numbers_->format(static_cast<int32_t>(2 + key.below(998)), text);
      case Part::amount:
        // From 3, because Arabic writes one or two of a unit with no numeral.
        return amounts_[item.with("unit").permute(position, amounts_.size())]
            .formatInt(static_cast<int64_t>(3 + key.below(37)), status)
            .toString(status);
      case Part::place:
        return places_[item.with("place").permute(position, places_.size())];
      case Part::day:
      case Part::date:
        break;
    }
    const UDate time = static_cast<double>(kFirstDay + key.below(kDays)) * kMillisecondsPerDay;
    return (part == Part::day ? days_ : dates_)->format(time, text);
  }

  icu::Locale locale_;
  std::unique_ptr<icu::NumberFormat> numbers_;
  std::unique_ptr<icu::DateFormat> days_;
  std::unique_ptr<icu::DateFormat> dates_;
  std::array<std::unique_ptr<icu::ListFormatter>, 2> lists_;
  std::vector<icu::number::LocalizedNumberFormatter> amounts_;
  std::vector<icu::UnicodeString> places_;
};

class Generator {
 public:
  Generator() {
    for (const char* language : kLanguages) writers_.try_emplace(language, language);
  }

  void write_split(const fs::path& folder, const std::array<std::string, 2>& pair, std::string_view split, int lines) {
    std::vector<RandomKey> items;
    while (std::ssize(items) < lines) {
      const RandomKey item = RandomKey(1).with(draws_++);
      if (used_.insert(writers_.at("en").write(item)).second) items.push_back(item);
    }
    const std::string name = pair[0] + '-' + pair[1];
    fs::create_directories(folder / name);
    for (const std::string& language : pair) {
      std::string text;
      for (const RandomKey item : items) text += writers_.at(language).write(item) + '\n';
      write_file_atomically(folder / name / fmt::format("opus.{}-{}.{}", name, split, language), text);
    }
  }

 private:
  std::map<std::string, Writer> writers_;
  /// In English: two keys with the same meaning have the same text.
  std::unordered_set<std::string> used_;
  uint64_t draws_ = 0;
};

}  // namespace

void write_locale_corpus(const fs::path& folder) {
  Generator generator;
  for (size_t first = 0; first < kLanguages.size(); ++first) {
    for (size_t second = first + 1; second < kLanguages.size(); ++second) {
      const std::array<std::string, 2> pair{kLanguages[first], kLanguages[second]};
      if (!std::ranges::contains(pair, "en")) {
        generator.write_split(folder / "zero-shot", pair, "test", 50);
        continue;
      }
      generator.write_split(folder / "supervised", pair, "test", 100);
      generator.write_split(folder / "supervised", pair, "dev", 100);
      generator.write_split(folder / "supervised", pair, "train", 6000);
    }
  }
}

}  // namespace gourmet
