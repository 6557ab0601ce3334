#include "data/training_filter.h"

#include "common/errors.h"
#include "common/random.h"

namespace gourmet {

std::string Screening::digest() const {
  uint64_t held_out = 0;
  for (const uint64_t key : survey.held_out) held_out ^= key;
  std::string parts = fmt::format("{} {} {} {} {}", held_out, kept.contains(Cause::language) ? "" : languages.digest(),
                                  max_length, misaligned.share, static_cast<int>(misaligned.score));
  for (const Cause cause : kept) parts += kCauseNames.at(static_cast<size_t>(cause));
  return checksum(parts);
}

TrainingFilter::TrainingFilter(const PairInput& input, const Screening& screening)
    : input_(input),
      screening_(screening),
      rules_(input, screening.survey.of(input)),
      languages_{screening.languages.index_of(input.languages[0]), screening.languages.index_of(input.languages[1])} {
  if (drops(Cause::duplicate)) seen_.reserve(screening.survey.of(input).training_pairs());
}

TrainingFilter::Verdict TrainingFilter::judge(const LinePair& sentences,
                                              const std::array<std::span<const Token>, 2>& tokens) const {
  const std::array keys{sentence_key(input_.languages[0], sentences[0]),
                        sentence_key(input_.languages[1], sentences[1])};
  const auto either_side = [&](const auto& holds) { return holds(0) || (input_.sides() == 2 && holds(1)); };
  if (drops(Cause::overlap) && either_side([&](int side) { return screening_.survey.held_out.contains(keys[side]); }))
    return {Cause::overlap};
  if (drops(Cause::copy) && rules_.is_copy(sentences)) return {Cause::copy};
  if (drops(Cause::ratio) && rules_.has_odd_ratio(sentences)) return {Cause::ratio};
  const auto is_foreign = [&](int side) {
    return screening_.languages.is_foreign(languages_[side], sentences[side], tokens[side]);
  };
  if (drops(Cause::language) && either_side(is_foreign)) return {Cause::language};
  return {.key = RandomKey(keys[0]).with(keys[1]).bits()};
}

}  // namespace gourmet
