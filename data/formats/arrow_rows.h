#pragma once

#include "data/formats/arrow_plugin.h"
#include "data/formats/text_stream.h"

/// The rows of files that Arrow parses, as ArrowPlugin describes them. A file's faults are UserErrors.
namespace gourmet {

/// Cells are parted by commas, semicolons or tabs.
void read_csv_rows(const TextFile& file, const ArrowPlugin::RowVisitor& visit);
void read_parquet_rows(const TextFile& file, const ArrowPlugin::RowVisitor& visit);

}  // namespace gourmet
