#pragma once

#include "languages/named_vectors.h"
#include "languages/tree.h"

/// Agglomerative clustering, on cosine distances.
namespace gourmet {

enum class Linkage { average, ward };

/// The first nodes are the leaves, in the vectors' order, and the others follow from the lowest up.
Tree agglomerate(const NamedVectors& vectors, Linkage linkage);

/// The leaves of each of `count` clusters: the tree without its highest nodes.
std::vector<std::vector<int>> cut_tree(const Tree& tree, int count);

/// The mean of (b - a) / max(a, b), where a is a point's mean distance to the rest of its cluster and b to the nearest
/// other cluster. A point on its own counts 0.
double silhouette(const Tensor& distances, const std::vector<std::vector<int>>& clusters);

/// The count with the best silhouette. Two would nearly always win and say little, so it starts from three.
int best_cluster_count(const Tree& tree, const Tensor& distances);

}  // namespace gourmet
