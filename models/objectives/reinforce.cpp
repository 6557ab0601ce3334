#include "models/objectives/reinforce.h"

#include <numeric>

namespace gourmet {

void set_advantages(const Transformer& model, std::span<const Example> forward, std::span<Example> backward,
                    int samples, double scale, const Objective& objective, int64_t batch_tokens) {
  const LanguageModel& language_model = *objective.language_model;
  std::vector<Example> texts;
  for (const Example& example : backward)
    texts.push_back({{{}, language_model.own(example.source.target_language)}, example.target});
  const Objective scoring{.language_model = &language_model};
  const std::vector<double> of_targets = sentence_losses(model, forward, batch_tokens, scoring).sums;
  const std::vector<double> of_samples = sentence_losses(model, backward, batch_tokens, scoring).sums;
  std::vector<double> divergences =
      sentence_losses(language_model.model(), texts, batch_tokens, {.kind = Objective::Kind::decoder_text}).sums;
  std::ranges::transform(divergences, of_samples, divergences.begin(), std::minus());

  for (size_t first = 0; first < forward.size(); first += samples) {
    const auto mean = [&](const std::vector<double>& values) {
      return std::reduce(&values[first], &values[first] + samples) / samples;
    };
    const bool is_free = objective.kl.free_bits > 0 && mean(divergences) < objective.kl.free_bits;
    const double weight = is_free ? 0 : objective.kl.weight;
    for (size_t i = first; i < first + samples; ++i) {
      const double above_mean = mean(of_targets) - of_targets[i] + weight * (mean(divergences) - divergences[i]);
      backward[i].weight = static_cast<float>(scale * above_mean * samples / (samples - 1));
    }
  }
}

}  // namespace gourmet
