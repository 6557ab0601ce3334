#include "languages/clustering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace gourmet {

// Lance and Williams's update gives the distance from a third cluster to the two that have been joined.
Tree agglomerate(const NamedVectors& vectors, Linkage linkage) {
  const Tensor matrix = vectors.cosine_distances();
  auto distance = matrix.accessor<double, 2>();
  Tree tree;
  for (const std::string& name : vectors.names) tree.nodes.push_back({name});
  // A cluster keeps the row of its first leaf.
  std::vector<int> rows(vectors.names.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::vector<int> node_of = rows;
  std::vector<double> sizes(rows.size(), 1);
  while (rows.size() > 1) {
    int a = rows[0];
    int b = rows[1];
    for (auto first = rows.begin(); first != rows.end(); ++first) {
      for (const int second : std::span(first + 1, rows.end())) {
        if (distance[*first][second] < distance[a][b]) std::tie(a, b) = std::pair(*first, second);
      }
    }
    const double height = distance[a][b];
    std::erase(rows, b);
    for (const int k : rows) {
      if (k == a) continue;
      const double to_a = distance[k][a];
      const double to_b = distance[k][b];
      const double ward =
          (sizes[a] + sizes[k]) * to_a * to_a + (sizes[b] + sizes[k]) * to_b * to_b - sizes[k] * height * height;
      distance[a][k] = distance[k][a] = linkage == Linkage::ward
                                            ? std::sqrt(ward / (sizes[a] + sizes[b] + sizes[k]))
                                            : (sizes[a] * to_a + sizes[b] * to_b) / (sizes[a] + sizes[b]);
    }
    sizes[a] += sizes[b];
    tree.nodes.push_back({"", {node_of[a], node_of[b]}, height});
    node_of[a] = tree.root();
  }
  return tree;
}

std::vector<std::vector<int>> cut_tree(const Tree& tree, int count) {
  std::vector<int> tops{tree.root()};
  for (int node = tree.root(); std::ssize(tops) < count; --node) {
    const std::vector<int>& children = tree.nodes[node].children;
    tops.insert(tops.erase(std::ranges::find(tops, node)), children.begin(), children.end());
  }
  std::vector<std::vector<int>> clusters(tops.size());
  std::ranges::transform(tops, clusters.begin(), [&](int top) { return tree.leaves(top); });
  return clusters;
}

double silhouette(const Tensor& distances, const std::vector<std::vector<int>>& clusters) {
  const auto distance = distances.accessor<double, 2>();
  double sum = 0;
  for (const std::vector<int>& own : clusters) {
    for (const int point : own.size() > 1 ? own : std::vector<int>()) {
      double within = 0;
      double nearest = INFINITY;
      for (const std::vector<int>& cluster : clusters) {
        double total = 0;
        for (const int other : cluster) total += distance[point][other];
        if (&cluster == &own) within = total / static_cast<double>(own.size() - 1);
        if (&cluster != &own) nearest = std::min(nearest, total / static_cast<double>(cluster.size()));
      }
      if (clusters.size() > 1 && nearest != within) sum += (nearest - within) / std::max(within, nearest);
    }
  }
  return sum / static_cast<double>(distances.size(0));
}

int best_cluster_count(const Tree& tree, const Tensor& distances) {
  int best = 2;
  double best_score = -2;
  for (int count = 3; count < distances.size(0); ++count) {
    if (const double score = silhouette(distances, cut_tree(tree, count)); score > best_score)
      std::tie(best, best_score) = std::pair(count, score);
  }
  return best;
}

}  // namespace gourmet
