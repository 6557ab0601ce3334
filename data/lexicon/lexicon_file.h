#pragma once

#include <array>

#include "data/formats/text_stream.h"
#include "data/lexicon/lexicon.h"

namespace gourmet {

/// A table, TSV or CSV, of a source, its translations with `|` between them, and perhaps a probability. Two single
/// words may be parted by a space. With titles, other columns are skipped.
class LexiconFile {
 public:
  /// Throws a UserError that names the line at fault.
  explicit LexiconFile(const TextFile& file);

  const std::string& name() const { return name_; }
  /// Of the columns, if its first row or its name has them.
  const std::optional<std::array<std::string, 2>>& languages() const { return languages_; }
  /// Whether it has that direction, one way round or the other. An empty `from` is any; so are unknown languages.
  bool serves(const std::string& from, const std::string& to) const;
  /// Turned round if need be; none unless it serves the direction.
  std::vector<LexiconEntry> between(const std::string& from, const std::string& to) const;

 private:
  void add(std::vector<std::string> cells);
  bool read_header(std::span<const std::string> cells);
  bool has_column_for(size_t target_column, const std::string& from, const std::string& to) const;

  std::string name_;
  std::optional<std::array<std::string, 2>> languages_;
  /// Of the source, the translation and the probability, if the first row has titles.
  std::optional<std::array<size_t, 3>> titled_columns_;
  std::vector<LexiconEntry> entries_;
};

/// As such a file has them.
std::string to_table(std::span<const LexiconEntry> entries, const std::string& from, const std::string& to);

}  // namespace gourmet
