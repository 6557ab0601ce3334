#include "models/kernels/rows.h"

#include "common/random.h"
#include "models/kernels/launch.h"

namespace gourmet {

Rows::Rows(std::span<const PackedSentence> sentences, at::Device device, int first_position) : sentence_offsets{0} {
  std::vector<int32_t> row_languages;
  std::vector<int32_t> row_positions;
  std::vector<int32_t> row_keys;
  for (const PackedSentence& sentence : sentences) {
    if (segments.empty() || segments.back().language != sentence.language) {
      segments.push_back({sentence.language, count(), 0});
    }
    segments.back().size += sentence.length;
    sentence_offsets.push_back(sentence_offsets.back() + sentence.length);
    const RandomKey key(sentence.key);
    for (int i = 0; i < sentence.length; ++i) {
      row_languages.push_back(sentence.language);
      row_positions.push_back(first_position + i);
      row_keys.push_back(static_cast<int32_t>(key.with(i).bits()));
    }
  }
  // A GPU needs more, shorter blocks to stay busy.
  const int block_rows = device.is_cpu() ? 64 : 16;
  std::vector<int32_t> block_starts;
  for (const LanguageSegment& segment : segments) {
    for (int64_t row = 0; row < segment.size; row += block_rows) {
      block_starts.push_back(static_cast<int32_t>(segment.begin + row));
    }
  }
  block_starts.push_back(sentence_offsets.back());

  offsets = upload(sentence_offsets, device);
  languages = upload(row_languages, device);
  positions = upload(row_positions, device);
  keys = upload(row_keys, device);
  blocks = upload(block_starts, device);
}

kernels::DropoutMask Dropout::mask(const Rows& rows) const {
  return {kernels::data<uint32_t>(rows.keys), site, static_cast<uint32_t>(rate * 0x1p32),
          static_cast<float>(1 / (1 - rate))};
}

}  // namespace gourmet
