#pragma once

#include <optional>
#include <string>

#include "common/files.h"
#include "models/tensor.h"

namespace gourmet {

struct NamedVectors {
  std::vector<std::string> names;
  /// [names, dimensions], in fp64 on the CPU.
  Tensor values;

  std::optional<int64_t> find(std::string_view name) const;
  /// In that order. Throws a UserError for a name that it lacks.
  NamedVectors only(const std::vector<std::string>& wanted) const;
  /// [names, names]: 1 - cosine.
  Tensor cosine_distances() const;
};

/// Each row over its length. A row of zeros stays one.
Tensor unit_rows(const Tensor& rows);

/// word2vec's text format: the count and the dimensions, then a name and its numbers on each line. The first line may
/// be missing, as GloVe has it. `keeps` is asked about each name in turn.
NamedVectors read_word2vec(const fs::path& path, size_t most_names,
                           const std::function<bool(std::string_view)>& keeps = nullptr);
std::string to_word2vec(const NamedVectors& vectors);

}  // namespace gourmet
