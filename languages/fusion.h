#pragma once

#include "languages/named_vectors.h"
#include "languages/typology.h"

namespace gourmet {

/// Language vectors from two views, by SVCCA (Oncevay et al. 2020). A language's vector is the projection of its
/// typology, which the learned view only shapes; so it needs no text. Where the typology lacks a language, its learned
/// vector stands in, shrunk to what that predicts.
class Fusion {
 public:
  /// `features` is from Typology::vectors. Throws a UserError if the views have too few languages in common.
  Fusion(const NamedVectors& learned, const Typology& typology, const Tensor& features);

  /// Throws a UserError for a language that is in neither view.
  NamedVectors vectors(const std::vector<std::string>& codes) const;

 private:
  const Typology& typology_;
  /// [entries of the typology, components]
  Tensor of_entries_;
  NamedVectors of_learned_;
};

}  // namespace gourmet
