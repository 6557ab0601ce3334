#pragma once

#include <set>

#include "common/files.h"
#include "common/ranks.h"
#include "data/alignment_filter.h"
#include "data/input_options.h"
#include "data/report.h"

namespace gourmet {

struct PrepareOptions {
  InputOptions inputs;
  fs::path out;
  /// Pieces to learn; 0 chooses by the size of the text.
  int vocab_size = 0;
  /// A SentencePiece model to use instead of learning one, or a corpus or an exported model, whose languages are taken
  /// over as well.
  fs::path vocab;
  /// Pieces to learn on top of a vocabulary that exists, from the languages that are new to it.
  int new_pieces = 0;
  /// By language, what `script_change` takes.
  std::map<std::string, std::string> scripts;
  std::vector<std::string> strip_diacritics;
  /// Training pairs with more pieces than this on a side are dropped.
  int max_length = 256;
  /// Evens out the languages in the vocabulary's sample: 1 leaves their shares as they are.
  double temperature = 5;
  /// 0 is one for each core. The corpus does not depend on it.
  int threads = 0;
  /// Whether a corpus at `out` may be replaced or, with `add`, pairs of it.
  bool overwrite = false;
  /// Adds the inputs to the corpus at `out`, with its vocabulary and its `max_length`.
  bool add = false;
  /// The causes that are to drop no training pair.
  std::set<Cause> keep;
  AlignmentFilter::Options misaligned;
  /// So many training pairs become a dev set, and as many a test set, where a language pair has none.
  int hold_out = 0;
};

/// Turns parallel text into a corpus, which does not depend on the ranks. Rank 0 gets the report. A failure leaves
/// `out` as it was, and the next call picks up the work.
PrepareReport prepare(const PrepareOptions& options, const Ranks& ranks = {});

}  // namespace gourmet
