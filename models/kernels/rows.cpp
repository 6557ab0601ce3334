#include "models/kernels/rows.h"

#include <set>

#include "common/random.h"

namespace gourmet {

std::vector<Language> languages_of(std::span<const LanguageSegment> segments) {
  std::set<Language> distinct;
  for (const LanguageSegment& segment : segments) distinct.insert(segment.language);
  return {distinct.begin(), distinct.end()};
}

Rows::Rows(std::vector<PackedSentence> sentences, Staging& staging, Padding padding, int first_position)
    : sentence_offsets{0} {
  for (int64_t i = 0; i < padding.sentences; ++i) {
    sentences.push_back({static_cast<int>((padding.rows + i) / padding.sentences), sentences.back().language});
  }
  sentences.resize(staging.room(std::ssize(sentences)), {0, sentences.back().language});

  std::vector<int32_t> row_languages;
  std::vector<int32_t> row_positions;
  std::vector<uint32_t> row_keys;
  for (const PackedSentence& sentence : sentences) {
    if (segments.empty() || segments.back().language != sentence.language) {
      segments.push_back({sentence.language, count(), 0});
    }
    segments.back().size += sentence.length;
    sentence_offsets.push_back(sentence_offsets.back() + sentence.length);
    const RandomKey key(sentence.key);
    for (int i = 0; i < sentence.length; ++i) {
      row_languages.push_back(sentence.language);
      row_positions.push_back(first_position + (i < sentence.restart ? i : i - sentence.restart));
      row_keys.push_back(static_cast<uint32_t>(key.with(i).bits()));
    }
  }
  offsets = staging.add(sentence_offsets);
  languages = staging.add(row_languages);
  positions = staging.add(row_positions);
  keys = staging.add(row_keys);
  stage_blocks(staging);
}

void Rows::stage_blocks(Staging& staging) {
  // A GPU needs more, shorter blocks to stay busy.
  const int block_rows = staging.device().is_cpu() ? 64 : 32;
  std::vector<int32_t> starts;
  std::vector<kernels::BlockRun> runs;
  for (const LanguageSegment& segment : segments) {
    const auto first = static_cast<int32_t>(starts.size());
    for (int64_t row = 0; row < segment.size; row += block_rows) {
      starts.push_back(static_cast<int32_t>(segment.begin + row));
    }
    runs.push_back({segment.language, first, static_cast<int32_t>(starts.size())});
  }
  runs.resize(staging.room(std::ssize(runs)));
  starts.resize(count() / block_rows + runs.size() + 1, sentence_offsets.back());
  blocks = staging.add(starts);
  block_runs = staging.add(runs);
}

kernels::DropoutMask Dropout::mask(const Rows& rows) const {
  return {rows.keys.data(), site, static_cast<uint32_t>(rate * 0x1p32), static_cast<float>(1 / (1 - rate))};
}

}  // namespace gourmet
