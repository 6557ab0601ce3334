#include <simdjson.h>

#include "data/cleaning.h"
#include "data/formats/readers.h"

namespace gourmet {

Warnings read_json_lines(const TextFile& file, const InputOptions& options, PairWriter& out) {
  constexpr int64_t kLinesToFindLanguages = 100;
  InvalidLines invalid("has no JSON object with two languages",
                       "write each sentence pair on one line, in UTF-8 or --encoding");
  Labels labels(options);
  simdjson::dom::parser parser;
  std::vector<PairWriter::Cell> cells;
  bool found = false;
  LineReader reader(file, {}, kMaxRecordBytes);
  for (std::optional<std::string_view> line;
       (found || reader.lines() < kLinesToFindLanguages) && (line = reader.next());) {
    if (is_blank_text(*line)) continue;
    cells.clear();
    if (simdjson::dom::object record; parser.parse(line->data(), line->size()).get(record) == simdjson::SUCCESS) {
      const bool nested = record["translation"].is_object();
      for (const auto [key, value] : nested ? record["translation"].get_object().value() : record) {
        const std::string_view language = labels.language(key);
        const std::string_view text = value.is_string() ? value.get_string().value() : "";
        if (language.empty() || !(value.is_string() || value.is_null())) continue;
        if (nested || record.size() == 2 || !is_identifier(language, text)) cells.push_back({language, text});
      }
    }
    if (cells.size() >= 2) {
      found = true;
      out.add(cells, reader.lines());
    } else {
      invalid.add(reader.lines());
      out.add_invalid();
    }
  }
  if (!found) {
    throw NoLanguages(
        R"({} has no lines such as {{"translation": {{"de": "...", "en": "..."}}}}; write one object a line, and name other keys as in --rename source=de,target=en)",
        file.name);
  }
  Warnings warnings = out.finish(file.name, reader.lines());
  invalid.judge(file.name, reader.lines(), warnings);
  return warnings;
}

}  // namespace gourmet
