#include "data/inuktitut.h"

#include <fmt/format.h>

#include <array>

namespace gourmet {

std::string inuktitut_rules() {
  constexpr std::array<std::string_view, 8> kVowels{"ii", "uu", "aa", "i", "u", "a", "", "ai"};
  // A consonant, then its syllables in that order, three bytes each. A dash is none.
  // The first rule that matches wins, so longer spellings come first.
  constexpr std::array<std::array<std::string_view, 2>, 16> kSeries{{
      {"nng", "ᙲᙴᙶᙱᙳᙵᖖ—"},
      {"ng", "ᖐᖒᖔᖏᖑᖓᖕᙰ"},
      {"p", "ᐲᐴᐹᐱᐳᐸᑉᐯ"},
      {"t", "ᑏᑑᑖᑎᑐᑕᑦᑌ"},
      {"k", "ᑮᑰᑳᑭᑯᑲᒃᑫ"},
      {"g", "ᒌᒎᒑᒋᒍᒐᒡᒉ"},
      {"m", "ᒦᒨᒫᒥᒧᒪᒻᒣ"},
      {"n", "ᓃᓅᓈᓂᓄᓇᓐᓀ"},
      {"s", "ᓰᓲᓵᓯᓱᓴᔅᓭ"},
      {"l", "ᓖᓘᓛᓕᓗᓚᓪᓓ"},
      {"j", "ᔩᔫᔮᔨᔪᔭᔾᔦ"},
      {"v", "ᕖᕘᕚᕕᕗᕙᕝᕓ"},
      {"r", "ᕇᕉᕌᕆᕈᕋᕐᕂ"},
      {"q", "ᖀᖂᖄᕿᖁᖃᖅᙯ"},
      {"ł", "ᖡᖣᖥᖠᖢᖤᖦ—"},
      {"", "ᐄᐆᐋᐃᐅᐊ—ᐁ"},
  }};
  const auto letter = [](std::string_view series, size_t vowel) { return series.substr(3 * vowel, 3); };
  std::string rules = "ᕼ <> h; ᖯ <> b; ᕃ > rai;";
  // A long q is written as q and k.
  for (size_t i = 0; i < 6; ++i) rules += fmt::format("ᖅ{} <> qq{};", letter(kSeries[4][1], i), kVowels.at(i));
  for (const auto& [consonant, series] : kSeries) {
    for (size_t i = 0; i < kVowels.size(); ++i) {
      // Nunavut writes ai with two letters, and Nunavik with one.
      if (letter(series, i) != "—")
        rules +=
            fmt::format("{} {} {}{};", letter(series, i), kVowels.at(i) == "ai" ? ">" : "<>", consonant, kVowels.at(i));
    }
  }
  return rules;
}

}  // namespace gourmet
