#include "languages/typology.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <unicode/locid.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "common/errors.h"
#include "data/language_codes.h"
#include "languages/cldf.h"

namespace gourmet {
namespace {

/// The same for "de" and "deu", and for a macrolanguage and its main variety, such as "zh" and "cmn".
std::string canonical_code(std::string_view code) {
  return icu::Locale::createCanonical(std::string(base_language(code)).c_str()).getLanguage();
}

/// WALS numbers its features by chapter, as in 81A. Those before 20 are on sounds, and 129 to 142 on words and more.
bool is_grammar(const std::string& id, const std::string& chapter) {
  int number = 0;
  const bool is_wals = absl::SimpleAtoi(chapter, &number) && id.size() == chapter.size() + 1 && id.starts_with(chapter);
  return !is_wals || (number >= 20 && (number < 129 || number > 142));
}

std::array<double, 3> on_sphere(const std::string& latitude, const std::string& longitude) {
  double north = 0;
  double east = 0;
  if (!absl::SimpleAtod(latitude, &north) || !absl::SimpleAtod(longitude, &east) || !std::isfinite(north + east))
    return {};
  north *= std::numbers::pi / 180;
  east *= std::numbers::pi / 180;
  return {std::cos(north) * std::cos(east), std::cos(north) * std::sin(east), std::sin(north)};
}

/// The tables as they are.
struct Dataset {
  explicit Dataset(const fs::path& folder) {
    constexpr size_t kMostLanguages = 10'000;
    constexpr size_t kMostValues = 10'000;
    std::map<std::string, size_t> feature_of;
    read_cldf_table(folder, "parameters", {"ID", "Name", "Chapter_ID"}, 2, [&](const CldfRow& row) {
      if (is_grammar(row[0], row[2]) && feature_of.emplace(row[0], features.size()).second)
        features.push_back({row[0], row[1], row[2].empty() ? row[0] : row[2]});
    });
    std::map<std::string, std::pair<size_t, int16_t>> value_of;
    read_cldf_table(folder, "codes", {"ID", "Parameter_ID", "Name"}, 3, [&](const CldfRow& row) {
      if (!feature_of.contains(row[1])) return;
      std::vector<std::string>& values = features[feature_of[row[1]]].values;
      value_of[row[0]] = {feature_of[row[1]], values.size()};
      values.push_back(row[2]);
    });
    const auto check_size = [&] {
      if (entries.size() > kMostLanguages || std::max(value_of.size(), features.size()) > kMostValues)
        throw UserError("{} has over {} languages or {} codes; give a smaller dataset", folder, kMostLanguages,
                        kMostValues);
    };
    std::map<std::string, size_t> entry_of;
    read_cldf_table(
        folder, "languages",
        {"ID", "ISO639P3code", "ISO_codes", "Family", "Subfamily", "Genus", "Latitude", "Longitude"}, 2,
        [&](const CldfRow& row) {
          check_size();
          entry_of[row[0]] = entries.size();
          entries.push_back(
              {{row[3], row[4], row[5]}, on_sphere(row[6], row[7]), std::vector<int16_t>(features.size(), -1)});
          codes.push_back(row[1] + ' ' + row[2]);
        });
    read_cldf_table(folder, "values", {"Language_ID", "Code_ID"}, 2, [&](const CldfRow& row) {
      if (const auto value = value_of.find(row[1]); value != value_of.end() && entry_of.contains(row[0]))
        entries[entry_of[row[0]]].values[value->second.first] = value->second.second;
    });
  }

  std::vector<Typology::Feature> features;
  std::vector<Typology::Entry> entries;
  /// By entry, parted by spaces.
  std::vector<std::string> codes;
};

int64_t known_values(const Typology::Entry& entry) {
  return std::ssize(entry.values) - std::ranges::count(entry.values, -1);
}

}  // namespace

Typology::Typology(const fs::path& folder) {
  constexpr int kFewestFeatures = 5;
  const Dataset all(folder);
  const auto described = std::ranges::count_if(all.entries, known_values);
  std::vector<size_t> kept;
  for (size_t f = 0; f < all.features.size(); ++f) {
    const auto known = std::ranges::count_if(all.entries, [&](const Entry& entry) { return entry.values[f] >= 0; });
    if (known == 0 || 20 * known < described) continue;
    kept.push_back(f);
    features_.push_back(all.features[f]);
  }
  for (size_t i = 0; i < all.entries.size(); ++i) {
    Entry entry{all.entries[i].descent, all.entries[i].place};
    for (const size_t f : kept) entry.values.push_back(all.entries[i].values[f]);
    if (known_values(entry) < kFewestFeatures) continue;
    entries_.push_back(entry);
    for (const std::string_view code : absl::StrSplit(all.codes[i], ' ', absl::SkipEmpty())) {
      int64_t& best = by_code_.try_emplace(canonical_code(code), entries_.size() - 1).first->second;
      if (known_values(entry) > known_values(entries_[best])) best = std::ssize(entries_) - 1;
    }
  }
  if (entries_.empty())
    throw UserError("{} has no language with {} features; check its values.csv", folder, kFewestFeatures);
}

std::optional<int64_t> Typology::find(const std::string& code) const {
  const auto found = by_code_.find(canonical_code(code));
  return found != by_code_.end() ? std::optional(found->second) : std::nullopt;
}

// Two languages with few features in common count as differing in half of some more.
Tensor Typology::distances(const Tensor& one_hot, const Tensor& known) const {
  constexpr double kImaginedFeatures = 8;
  const Tensor agreement =
      one_hot.mm(one_hot.t()).add_(kImaginedFeatures / 2).div_(known.mm(known.t()).add_(kImaginedFeatures));
  std::vector<float> coordinates;
  for (const Entry& entry : entries_) coordinates.insert(coordinates.end(), entry.place.begin(), entry.place.end());
  const Tensor places = upload(coordinates, at::kCPU).view({-1, 3});
  return places.mm(places.t()).clamp_(-1, 1).acos_().div_(std::numbers::pi).sub_(agreement);
}

Tensor Typology::vectors(const std::vector<bool>& used) const {
  constexpr int kNeighbours = 10;
  std::vector<size_t> chosen;
  std::vector<int64_t> starts{0};
  for (size_t f = 0; f < features_.size(); ++f) {
    if (!used[f]) continue;
    chosen.push_back(f);
    starts.push_back(starts.back() + std::ssize(features_[f].values));
  }
  const int64_t count = std::ssize(entries_);
  const Tensor values = at::zeros({count, starts.back()});
  const Tensor known = at::zeros({count, std::ssize(chosen)});
  auto value_at = values.accessor<float, 2>();
  auto known_at = known.accessor<float, 2>();
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t k = 0; k < std::ssize(chosen); ++k) {
      if (const int value = entries_[i].values[chosen[k]]; value >= 0)
        known_at[i][k] = value_at[i][starts[k] + value] = 1;
    }
  }
  const Tensor order = distances(values, known).argsort(/*stable=*/true, 1, /*descending=*/false);
  const auto nearest = order.accessor<int64_t, 2>();
  for (int64_t i = 0; i < count; ++i) {
    for (int64_t k = 0; k < std::ssize(chosen); ++k) {
      if (known_at[i][k] > 0) continue;
      std::vector<int> found;
      for (int64_t next = 0; next < count && std::ssize(found) < kNeighbours; ++next) {
        if (const int value = entries_[nearest[i][next]].values[chosen[k]]; value >= 0) found.push_back(value);
      }
      for (const int value : found) value_at[i][starts[k] + value] += 1 / static_cast<float>(found.size());
    }
  }
  return values.to(at::kDouble);
}

}  // namespace gourmet
