#pragma once

#include <array>

#include "data/formats/text_stream.h"
#include "data/input_options.h"
#include "data/split.h"
#include "data/transliteration.h"

namespace gourmet {

/// Two line-aligned files.
using FilePair = std::array<TextFile, 2>;

/// All the text of one language pair or, with no second language and no second files, of one language.
struct PairInput {
  /// Sorted; the files of a FilePair are in this order.
  std::array<std::string, 2> languages;
  /// Sorted by path, and read one after another.
  PerSplit<std::vector<FilePair>> files;
  /// What each side goes through as it is read.
  std::array<Transliteration, 2> transliterations;

  int sides() const { return languages[1].empty() ? 1 : 2; }
  /// With a dot, because codes may have hyphens.
  std::string name() const { return sides() == 1 ? languages[0] : languages[0] + '.' + languages[1]; }
  /// The size on disk of a split.
  int64_t bytes(Split split) const;
};

struct Inputs {
  /// Sorted by languages.
  std::vector<PairInput> pairs;
  std::vector<std::string> warnings;
};

/// Finds the text, and pairs it up. What is not line-aligned files yet becomes that in `copies`; see TextCopies.
Inputs find_inputs(const InputOptions& options, const fs::path& copies, bool may_write = true);

/// Throws a UserError above the limits of a corpus.
void require_few_languages(size_t languages, size_t pairs);

}  // namespace gourmet
