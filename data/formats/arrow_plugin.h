#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace gourmet {

/// What Gourmet asks of Apache Arrow. It is a plug-in, since Arrow is larger than all the other libraries together, and
/// would slow the start of every program. Both functions throw a std::runtime_error with Arrow's words.
struct ArrowPlugin {
  using RowVisitor = std::function<void(std::span<const std::string_view>)>;

  /// RFC 4180. A row with another number of cells than the first has none. `next_block` is empty at the end.
  void (*read_csv)(const std::function<std::string_view()>& next_block, char delimiter, size_t longest_row,
                   const RowVisitor& visit);
  /// The names of the text columns, or of the fields of `translation` if there is one; then each row.
  void (*read_parquet)(const std::string& path, const RowVisitor& visit);
};

}  // namespace gourmet
