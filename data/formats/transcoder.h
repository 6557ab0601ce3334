#pragma once

#include <array>
#include <memory>
#include <string>
#include <string_view>

struct UConverter;

namespace gourmet {

/// Turns a stream of text into UTF-8. What is invalid in its own encoding comes out as invalid UTF-8.
class Transcoder {
 public:
  /// A byte-order mark in `opening` wins over `encoding`, and so does UTF-8 beyond ASCII: the two sides of a pair often
  /// differ. No `encoding` means UTF-8. Throws a UserError for one that ICU does not know.
  Transcoder(std::string_view opening, const std::string& encoding);

  /// Whether the bytes change.
  bool converts() const { return from_ != nullptr; }
  /// Valid until the next call. No bytes mean the end of the stream.
  std::string_view convert(std::string_view bytes);

 private:
  using Converter = std::unique_ptr<UConverter, void (*)(UConverter*)>;

  Converter from_;
  Converter to_;
  std::array<char16_t, 1024> pivot_{};
  size_t pivot_read_ = 0;
  size_t pivot_written_ = 0;
  std::string converted_;
};

}  // namespace gourmet
