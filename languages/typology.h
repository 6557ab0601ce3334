#pragma once

#include <map>
#include <optional>

#include "common/files.h"
#include "models/tensor.h"

namespace gourmet {

/// The grammatical features of many languages, from a CLDF structure dataset such as WALS.
class Typology {
 public:
  struct Feature {
    std::string id;
    std::string name;
    /// Features of one chapter say much the same.
    std::string chapter;
    std::vector<std::string> values;
  };
  struct Entry {
    /// Family, subfamily and genus; any may be empty.
    std::array<std::string, 3> descent;
    /// On the unit sphere; zero if unknown.
    std::array<double, 3> place{};
    /// By feature: which of its values, or -1.
    std::vector<int16_t> values;
  };

  /// Reads languages.csv, parameters.csv, codes.csv and values.csv, which may be compressed, from the folder or its
  /// cldf/. It leaves out WALS's chapters on sounds and on words, features known for under 5% of the languages, and
  /// languages with under 5 features.
  explicit Typology(const fs::path& folder);

  const std::vector<Feature>& features() const { return features_; }
  const std::vector<Entry>& entries() const { return entries_; }
  /// By an ISO 639 code. Of several varieties, the best described.
  std::optional<int64_t> find(const std::string& code) const;

  /// [entries, values of the `used` features]: one-hot. A gap is filled with the mean of the ten nearest languages that
  /// have the feature. Nearness counts the used features and the place on the map, and never descent.
  Tensor vectors(const std::vector<bool>& used) const;

 private:
  Tensor distances(const Tensor& one_hot, const Tensor& known) const;

  std::vector<Feature> features_;
  std::vector<Entry> entries_;
  std::map<std::string, int64_t> by_code_;
};

}  // namespace gourmet
