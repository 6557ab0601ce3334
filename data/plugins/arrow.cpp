#include <arrow/array.h>
#include <arrow/csv/parser.h>
#include <arrow/io/file.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/schema.h>

#include <numeric>
#include <set>

#include "data/formats/arrow_plugin.h"

namespace gourmet {
namespace {

using RowVisitor = ArrowPlugin::RowVisitor;

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T value_of(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

/// Parses whole rows from the front of `text`, and returns their size in bytes. `columns` is -1 at first.
uint32_t parse_rows(std::string_view text, bool last, char delimiter, int& columns, const RowVisitor& visit) {
  std::set<int64_t> uneven;
  arrow::csv::ParseOptions options;
  options.delimiter = delimiter;
  options.newlines_in_values = true;
  options.invalid_row_handler = [&](const arrow::csv::InvalidRow& row) {
    uneven.insert(row.number);
    return arrow::csv::InvalidRowResult::Skip;
  };
  arrow::csv::BlockParser parser(options, columns, /*first_row=*/0, INT32_MAX);
  uint32_t size = 0;
  check(last ? parser.ParseFinal(text, &size) : parser.Parse(text, &size));
  if (parser.total_num_rows() == 0) return size;
  columns = parser.num_cols();

  std::vector<std::string_view> cells(size_t{1} * parser.num_rows() * columns);
  for (int column = 0; column < columns; ++column) {
    check(parser.VisitColumn(column, [&, at = size_t{1} * column](const uint8_t* data, uint32_t length, bool) mutable {
      cells[std::exchange(at, at + columns)] = {reinterpret_cast<const char*>(data), length};
      return arrow::Status::OK();
    }));
  }
  std::span<const std::string_view> rest = cells;
  for (int64_t row = 0; row < parser.total_num_rows(); ++row) {
    const size_t count = uneven.contains(row) || rest.empty() ? 0 : columns;
    visit(rest.first(count));
    rest = rest.subspan(count);
  }
  return size;
}

void read_csv(const std::function<std::string_view()>& next_block, char delimiter, size_t longest_row,
              const RowVisitor& visit) {
  int columns = -1;
  std::string text;
  for (bool last = false; !last;) {
    const std::string_view block = next_block();
    last = block.empty();
    text += block;
    if (last && std::ranges::count(text, '"') % 2 == 1 && text.find('\n') < text.size() - 1) {
      throw std::runtime_error("a quotation mark is never closed");
    }
    text.erase(0, parse_rows(text, last, delimiter, columns, visit));
    if (text.size() > longest_row) throw std::runtime_error("a row is too long, or a quotation mark is never closed");
  }
}

/// The leaves that hold one text a row.
std::vector<int> text_columns(const parquet::SchemaDescriptor& schema) {
  std::vector<int> translation;
  std::vector<int> flat;
  for (int i = 0; i < schema.num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *schema.Column(i);
    if (column.physical_type() != parquet::Type::BYTE_ARRAY || column.max_repetition_level() > 0) continue;
    const std::vector<std::string> path = column.path()->ToDotVector();
    if (path.size() == 2 && path[0] == "translation") translation.push_back(i);
    if (path.size() == 1) flat.push_back(i);
  }
  return translation.empty() ? flat : translation;
}

std::string_view text_at(const arrow::Array& column, int64_t row) {
  if (column.IsNull(row)) return {};
  if (arrow::is_binary_like(column.type_id())) return static_cast<const arrow::BinaryArray&>(column).GetView(row);
  if (arrow::is_large_binary_like(column.type_id()))
    return static_cast<const arrow::LargeBinaryArray&>(column).GetView(row);
  if (arrow::is_binary_view_like(column.type_id()))
    return static_cast<const arrow::BinaryViewArray&>(column).GetView(row);
  if (column.type_id() != arrow::Type::DICTIONARY) return {};
  const auto& coded = static_cast<const arrow::DictionaryArray&>(column);
  return text_at(*coded.dictionary(), coded.GetValueIndex(row));
}

void read_parquet(const std::string& path, const RowVisitor& visit) {
  // Streamed, since one row group can be the whole file.
  parquet::ReaderProperties properties;
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties batches;
  batches.set_batch_size(4096);
  batches.set_pre_buffer(false);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.OpenFile(path, /*memory_map=*/false, properties));
  const auto reader = value_of(builder.properties(batches)->Build());

  const parquet::SchemaDescriptor& schema = *reader->parquet_reader()->metadata()->schema();
  const std::vector<int> leaves = text_columns(schema);
  std::vector<std::string_view> cells;
  cells.reserve(leaves.size());
  for (const int leaf : leaves) cells.emplace_back(schema.Column(leaf)->name());
  visit(cells);
  std::vector<int> groups(reader->num_row_groups());
  std::iota(groups.begin(), groups.end(), 0);
  const auto rows = value_of(reader->GetRecordBatchReader(groups, leaves));
  while (const std::shared_ptr<arrow::RecordBatch> batch = value_of(rows->Next())) {
    check(batch->Validate());
    arrow::ArrayVector columns = batch->columns();
    if (!columns.empty() && columns[0]->type_id() == arrow::Type::STRUCT) {
      columns = value_of(static_cast<const arrow::StructArray&>(*columns[0]).Flatten());
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      for (size_t i = 0; i < cells.size(); ++i) cells[i] = text_at(*columns.at(i), row);
      visit(cells);
    }
  }
}

}  // namespace
}  // namespace gourmet

extern "C" const gourmet::ArrowPlugin gourmet_arrow_plugin{gourmet::read_csv, gourmet::read_parquet};
