#pragma once

#include "common/errors.h"
#include "data/formats/pair_writer.h"

/// A reader for each format that has several languages in one file. Each returns its warnings.
namespace gourmet {

/// The file may not be parallel text at all.
class NoLanguages : public UserError {
  using UserError::UserError;
};

using Warnings = std::vector<std::string>;

Warnings read_tsv(const TextFile& file, const InputOptions& options, PairWriter& out);
Warnings read_csv(const TextFile& file, const InputOptions& options, PairWriter& out);
Warnings read_parquet(const TextFile& file, const InputOptions& options, PairWriter& out);
Warnings read_json_lines(const TextFile& file, const InputOptions& options, PairWriter& out);
Warnings read_tmx(const TextFile& file, const InputOptions& options, PairWriter& out);

/// The cells of each line, without the quotation marks that a spreadsheet adds.
void read_tsv_rows(const TextFile& file, const std::function<void(std::span<const std::string_view>)>& visit);

/// Whether a column with this title is a source or a target, and of no one language.
bool is_side_title(std::string_view cell);

/// The languages that titles stand for, remembered.
class Labels {
 public:
  explicit Labels(const InputOptions& options) : options_(options) {}

  /// Empty for none. Valid for as long as this is.
  std::string_view language(std::string_view label);

 private:
  const InputOptions& options_;
  std::map<std::string, std::string, std::less<>> known_;
};

/// `id` is Indonesian and `no` Norwegian, unless the column holds such as "17" or "doc-3".
bool is_identifier(std::string_view language, std::string_view text);

}  // namespace gourmet
