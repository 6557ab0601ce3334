#include "data/survey.h"

#include <algorithm>
#include <mutex>

#include "common/errors.h"
#include "common/random.h"
#include "data/cleaning.h"
#include "data/parallel.h"
#include "data/text_rules.h"

namespace gourmet {
namespace {

/// By a key of their line's number: line-aligned pairs then draw the same lines, and hold the same ones out.
using DrawnPairs = std::map<uint64_t, std::array<std::string, 2>>;

DrawnPairs draw_training_pairs(PairReader& reader, size_t most, preparing::PairSurvey& survey) {
  constexpr size_t kLongestDrawn = 2048;
  DrawnPairs drawn;
  while (const auto lines = reader.next()) {
    survey.set_training_pairs(survey.training_pairs() + 1);
    const uint64_t key = RandomKey(reader.lines()).bits();
    if (drawn.size() == most && key > drawn.rbegin()->first) continue;
    if (std::max((*lines)[0].size(), (*lines)[1].size()) > kLongestDrawn) continue;
    drawn[key] = {clean_text((*lines)[0]), clean_text((*lines)[1])};
    if (drawn.size() > most) drawn.erase(std::prev(drawn.end()));
  }
  return drawn;
}

FilePair held_out_files(const PairInput& pair, Split split, const fs::path& folder) {
  const auto file = [&](int side) { return folder / fmt::format("{}.{}.{}", pair.name(), split_name(split), side); };
  return {TextFile{file(0)}, TextFile{file(1)}};
}

void split_off(const PairInput& pair, const DrawnPairs& drawn, int most, const fs::path& folder,
               preparing::PairSurvey& survey) {
  const TextRules rules(pair, survey);
  absl::flat_hash_set<uint64_t> taken(survey.held_out().begin(), survey.held_out().end());
  for (const Split split : {Split::dev, Split::test}) {
    if (!pair.files[split].empty()) continue;
    std::array<std::string, 2> texts{"\uFEFF", "\uFEFF"};
    int64_t wanted = std::min<int64_t>(most, survey.training_pairs() / 10);
    for (const auto& [key, sentences] : drawn) {
      const LinePair lines{sentences[0], sentences[1]};
      const std::array keys{sentence_key(pair.languages[0], lines[0]), sentence_key(pair.languages[1], lines[1])};
      if (wanted == 0 || (key % 2 == 0) != (split == Split::dev) || taken.contains(keys[0]) ||
          taken.contains(keys[1]) || lines[0] == lines[1] || rules.has_odd_ratio(lines)) {
        continue;
      }
      --wanted;
      for (const int side : {0, 1}) {
        taken.insert(keys[side]);
        survey.add_held_out(keys[side]);
        texts[side].append(lines[side]) += '\n';
      }
    }
    fs::create_directories(folder);
    for (const int side : {0, 1}) write_file_atomically(held_out_files(pair, split, folder)[side].path, texts[side]);
    survey.add_split_off(static_cast<int>(split));
  }
}

preparing::PairSurvey survey_pair(const PairInput& pair, int sample_size, int hold_out, const fs::path& folder,
                                  const ReadObserver& observer) {
  preparing::PairSurvey survey;
  for (const Split split : {Split::dev, Split::test}) {
    for (PairReader reader(pair, split, observer); const auto lines = reader.next();) {
      for (int side = 0; side < pair.sides(); ++side)
        survey.add_held_out(sentence_key(pair.languages[side], clean_text((*lines)[side])));
    }
  }
  PairReader reader(pair, Split::train, observer);
  // Half are for each split, and some are unfit.
  const DrawnPairs drawn = draw_training_pairs(reader, sample_size + size_t{5} * hold_out, survey);
  for (const auto& [key, sentences] : drawn) {
    if (survey.first_size() == sample_size) break;
    survey.add_first(sentences[0]);
    if (pair.sides() == 2) survey.add_second(sentences[1]);
  }
  if (hold_out > 0 && pair.sides() == 2 && !drawn.empty()) split_off(pair, drawn, hold_out, folder, survey);
  return survey;
}

}  // namespace

Survey::Survey(std::vector<PairInput>& pairs, int hold_out, const fs::path& folder, const Ranks& ranks) {
  const int sample_size = std::clamp(200'000 / static_cast<int>(pairs.size()), 50, 1000);
  ranks.together([&] {
    const std::vector<PairInput> own = share_of(pairs, ranks);
    std::mutex mutex;
    read_pairs_in_parallel(
        "checking", own, {kSplits.begin(), kSplits.end()}, [&](size_t i, const ReadObserver& observer) {
          preparing::PairSurvey survey = survey_pair(own[i], sample_size, hold_out, folder, observer);
          const std::scoped_lock lock(mutex);
          (*found.mutable_of_pairs())[own[i].name()] = std::move(survey);
        });
  });
  merge_on_all_ranks(found, ranks);
  for (PairInput& pair : pairs) {
    held_out.insert(of(pair).held_out().begin(), of(pair).held_out().end());
    for (const int split : of(pair).split_off())
      pair.files[kSplits.at(split)] = {held_out_files(pair, kSplits.at(split), folder)};
  }
}

}  // namespace gourmet
