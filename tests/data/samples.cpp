#include "tests/data/samples.h"

#include <zlib.h>

namespace gourmet::testing {

Lines made_up_sentences(const std::string& language, int count, unsigned seed) {
  const Lines syllables = language == "ru"   ? Lines{"да", "не", "по", "ст", "ви", "ло", "жу", "ры", "ка", "ём"}
                          : language == "el" ? Lines{"κα", "λη", "με", "ρα", "το", "νο", "πι", "σύ", "δε", "ως"}
                                             : Lines{"ta", "ne", "mi", "so", "lu", "ré", "ki", "po", "wa", "ch"};
  std::mt19937 random(seed + language[0] * 256 + language[1]);
  // The same in every language, as in a translation.
  std::mt19937 lengths(seed);
  Lines sentences(count);
  for (std::string& sentence : sentences) {
    for (auto words = 2 + lengths() % 6; words > 0; --words) {
      for (auto length = 1 + random() % 3; length > 0; --length) sentence += syllables[random() % syllables.size()];
      sentence += words > 1 ? ' ' : '.';
    }
  }
  return sentences;
}

std::string awkward_text(std::mt19937& random) {
  const Lines parts{" ",      " ",      " ",      "\t",     "\r",     "\n",     "\x01",   "\x7f",   {'\0'},
                    "\u0085", "\u00A0", "\u2028", "\u3000", "\uFEFF", "\u2581", "\u2585", "\u0301", "\u0323",
                    "\u200D", "\u1100", "\u1161", "\u212B", "\uFFFD", "\uFB01", "，",     "中",     "😀",
                    "e",      "tane",   "mi",     "дане",   "κα",     "<unk>",  "</s>",   "<0x41>", "."};
  std::string text;
  for (auto count = random() % 24; count > 0; --count) text += parts[random() % parts.size()];
  return text;
}

std::string joined(const Lines& lines, std::string_view ending) {
  std::string text;
  for (const std::string& line : lines) text.append(line).append(ending);
  return text;
}

std::string gzipped(std::string_view content) {
  const Scratch scratch;
  gzFile file = gzopen((scratch / "file").c_str(), "wb");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return read_file(scratch / "file");
}

void write_pair(const Scratch& scratch, const std::string& stem, const std::string& first, const std::string& second,
                int count, unsigned seed) {
  for (const std::string& language : {first, second}) {
    scratch.write(fmt::format("{}.{}", stem, language), joined(made_up_sentences(language, count, seed)));
  }
}

PrepareOptions small_options(const Scratch& scratch) {
  return {.inputs = {{scratch / "text"}}, .out = scratch / "corpus", .vocab_size = 500};
}

Lines sources(const Corpus& corpus, Split split, const std::string& source, const std::string& target) {
  const Vocabulary& vocabulary = corpus.vocabulary();
  Lines lines;
  for (const Direction& direction : corpus.directions(split)) {
    if (direction.source() != vocabulary.language(source) || direction.target() != vocabulary.language(target))
      continue;
    for (int64_t i = 0; i < direction.size(); ++i) lines.push_back(vocabulary.decode(direction.source_tokens(i)));
  }
  return lines;
}

}  // namespace gourmet::testing
