#include "data/formats/text_stream.h"

#include <utility>

namespace gourmet {

TextStream::TextStream(const TextFile& file, ReadObserver observer)
    : reader_(file.path, file.name, ArchiveReader::Content::one_file, std::move(observer)),
      opening_(reader_.next_file() ? reader_.next_block() : ""),
      transcoder_(opening_, file.encoding),
      ended_(opening_.empty()) {}

std::string_view TextStream::next() {
  while (!ended_) {
    const std::string_view bytes = opening_.empty() ? reader_.next_block() : std::exchange(opening_, {});
    ended_ = bytes.empty();
    if (const std::string_view text = transcoder_.convert(bytes); !text.empty()) return text;
  }
  return {};
}

}  // namespace gourmet
