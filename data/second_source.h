#pragma once

#include <absl/container/flat_hash_map.h>

#include "common/config.pb.h"
#include "common/files.h"
#include "data/text_coder.h"

namespace gourmet {

/// What another system makes of sentences, in one direction. They are known by their pieces, so that it does not matter
/// which ones a corpus has dropped or how it has cleaned them.
class SecondSource {
 public:
  /// Reads the file, if that is where they are.
  SecondSource(SecondSourceConfig config, const Vocabulary& vocabulary);

  /// An output for each. A command is run once for all; a sentence that a file lacks is a UserError.
  std::vector<Tokens> outputs(std::span<const Tokens> sources);
  /// The same as the lines of such a file.
  std::string table(std::span<const Tokens> sources);

 private:
  std::vector<std::string> run_command(std::span<const Tokens> sources, std::string_view line_end);
  std::vector<std::string> translate(std::span<const Tokens> sources);

  SecondSourceConfig config_;
  TextCoder source_text_;
  TextCoder output_text_;
  absl::flat_hash_map<Tokens, Tokens> known_;
};

}  // namespace gourmet
