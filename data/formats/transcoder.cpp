#include "data/formats/transcoder.h"

#include <unicode/ucnv.h>
#include <unicode/ucnv_cb.h>

#include <algorithm>

#include "common/errors.h"
#include "data/cleaning.h"

namespace gourmet {
namespace {

/// Empty for UTF-8.
std::string encoding_of(std::string_view opening, const std::string& given) {
  UErrorCode status = U_ZERO_ERROR;
  const std::string first(opening.substr(0, 4));
  const char* found = ucnv_detectUnicodeSignature(first.c_str(), static_cast<int>(first.size()), nullptr, &status);
  const std::string_view marked = found != nullptr ? found : "";
  if (marked.starts_with("UTF-16") || marked.starts_with("UTF-32")) return std::string(marked);
  if (given.empty() || marked == "UTF-8") return {};
  const std::string_view lines = opening.substr(0, opening.rfind('\n'));
  return is_utf8(lines) && std::ranges::any_of(lines, [](unsigned char c) { return c >= 0x80; }) ? "" : given;
}

/// Writes half of a surrogate pair, which UTF-8 cannot hold either.
void mark_invalid(const void* /*context*/, UConverterToUnicodeArgs* arguments, const char* /*bytes*/, int32_t /*size*/,
                  UConverterCallbackReason reason, UErrorCode* status) {
  if (reason > UCNV_IRREGULAR) return;
  constexpr char16_t kHalf = 0xDC00;
  *status = U_ZERO_ERROR;
  ucnv_cbToUWriteUChars(arguments, &kHalf, 1, 0, status);
}

}  // namespace

Transcoder::Transcoder(std::string_view opening, const std::string& encoding)
    : from_(nullptr, ucnv_close), to_(nullptr, ucnv_close) {
  const std::string name = encoding_of(opening, encoding);
  if (name.empty()) return;
  UErrorCode status = U_ZERO_ERROR;
  from_.reset(ucnv_open(name.c_str(), &status));
  to_.reset(ucnv_open("UTF-8", &status));
  ucnv_setToUCallBack(from_.get(), mark_invalid, nullptr, nullptr, nullptr, &status);
  ucnv_setSubstChars(to_.get(), "\xFF", 1, &status);
  if (U_FAILURE(status)) throw UserError("'{}' is no known encoding; give one such as windows-1252 or Shift_JIS", name);
}

std::string_view Transcoder::convert(std::string_view bytes) {
  if (!from_) return bytes;
  // A byte can stand for a letter and a mark.
  converted_.resize(6 * bytes.size() + 64);
  char* out = converted_.data();
  const char* in = bytes.empty() ? "" : bytes.data();
  char16_t* read = pivot_.data() + pivot_read_;
  char16_t* written = pivot_.data() + pivot_written_;
  UErrorCode status = U_ZERO_ERROR;
  ucnv_convertEx(to_.get(), from_.get(), &out, out + converted_.size(), &in, in + bytes.size(), pivot_.data(), &read,
                 &written, pivot_.data() + pivot_.size(), false, bytes.empty(), &status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  pivot_read_ = read - pivot_.data();
  pivot_written_ = written - pivot_.data();
  return {converted_.data(), out};
}

}  // namespace gourmet
