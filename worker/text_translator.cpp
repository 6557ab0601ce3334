#include "worker/text_translator.h"

#include <ranges>

#include "common/errors.h"
#include "data/cleaning.h"
#include "worker/line_splitting.h"

namespace gourmet {

// A beam over the parts, whose scores add up, finds the n best wholes.
std::vector<ScoredText> TextTranslator::join(std::span<const Translation> parts) {
  struct Choice {
    const Translation* part = nullptr;
    const Choice* before = nullptr;
    double score = 0;
  };
  std::vector<std::vector<Choice>> beams{{Choice()}};
  for (const Translation& part : parts) {
    std::vector<Choice> beam;
    for (const Choice& before : beams.back()) {
      beam.push_back({&part, &before, before.score + part.score});
      for (const Translation& other : part.others) beam.push_back({&other, &before, before.score + other.score});
    }
    std::ranges::stable_sort(beam, std::greater(), &Choice::score);
    beams.emplace_back(beam.begin(), beam.begin() + static_cast<ptrdiff_t>(std::min(beam.size(), n_best_)));
  }
  std::vector<ScoredText> best;
  for (const Choice& last : beams.back()) {
    std::vector<const Translation*> chosen;
    for (const Choice* choice = &last; choice->part != nullptr; choice = choice->before) chosen.push_back(choice->part);
    ScoredText whole{.score = last.score};
    for (const Translation* part : std::views::reverse(chosen)) {
      append_part(whole.text, target_text_.decode(part->tokens));
      whole.log_probability += part->log_probability;
    }
    if (!std::ranges::contains(best, whole.text, &ScoredText::text)) best.push_back(std::move(whole));
  }
  return best;
}

std::vector<std::vector<ScoredText>> TextTranslator::translate(std::span<const std::string> lines) {
  std::vector<Source> sources;
  std::vector<size_t> line_starts{0};
  for (const std::string& line : lines) {
    ++counts_.lines;
    if (!is_utf8(line))
      throw UserError("input line {} is not UTF-8; name the text's encoding with --encoding", counts_.lines);
    for (Tokens& part : split_line(source_text_.rewrite(line), vocabulary_, split_above_)) {
      counts_.source_tokens += std::ssize(part);
      sources.push_back({std::move(part), target_, 0, source_});
    }
    line_starts.push_back(sources.size());
  }
  aids_.add_to(sources, way_);
  const std::vector<Translation> translations = translator_.translate(sources);
  for (const Translation& translation : translations) counts_.target_tokens += std::ssize(translation.tokens);
  std::vector<std::vector<ScoredText>> outputs;
  outputs.reserve(lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    outputs.push_back(join(std::span(translations).subspan(line_starts[i], line_starts[i + 1] - line_starts[i])));
  }
  return outputs;
}

}  // namespace gourmet
