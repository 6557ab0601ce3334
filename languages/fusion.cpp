#include "languages/fusion.h"

#include <set>

#include "common/errors.h"
#include "languages/svcca.h"

namespace gourmet {

Fusion::Fusion(const NamedVectors& learned, const Typology& typology, const Tensor& features) : typology_(typology) {
  // The paper's thresholds.
  constexpr double kTypologyShare = 0.65;
  constexpr double kLearnedShare = 0.6;
  constexpr double kLeastCorrelation = 0.5;
  constexpr size_t kFewestLanguages = 5;
  std::vector<int64_t> entries;
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(learned.names); ++row) {
    const std::optional<int64_t> entry = typology.find(learned.names[row]);
    if (!entry) continue;
    entries.push_back(*entry);
    rows.push_back(row);
  }
  const auto refuse = [&] {
    throw UserError(
        "the typology has {} of the model's languages, and fusing takes {} that differ; leave out --typology",
        entries.size(), kFewestLanguages);
  };
  if (std::set(entries.begin(), entries.end()).size() < kFewestLanguages) refuse();
  const Tensor described = leading_components(features, kTypologyShare);
  const Tensor trained = leading_components(learned.values, kLearnedShare);
  const Cca cca(described.index_select(0, upload(entries, at::kCPU)), trained.index_select(0, upload(rows, at::kCPU)));
  if (cca.correlations().numel() == 0) refuse();
  // Cosines need two dimensions.
  const int64_t count = std::max<int64_t>(cca.correlations().ge(kLeastCorrelation).sum().item<int64_t>(), 2);
  of_entries_ = cca.project(0, described, count);
  of_learned_ = {learned.names, cca.project(1, trained, count).mul(cca.correlations().slice(0, 0, count))};
}

NamedVectors Fusion::vectors(const std::vector<std::string>& codes) const {
  std::vector<Tensor> rows;
  for (const std::string& code : codes) {
    const std::optional<int64_t> entry = typology_.find(code);
    const std::optional<int64_t> row = of_learned_.find(code);
    if (!entry && !row) throw UserError("neither the model nor the typology has '{}'; give its ISO 639 code", code);
    rows.push_back((entry ? of_entries_[*entry] : of_learned_.values[*row]).unsqueeze(0));
  }
  return {codes, at::cat(rows)};
}

}  // namespace gourmet
