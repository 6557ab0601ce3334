#pragma once

#include <string>
#include <vector>

#include "common/files.h"

namespace gourmet {

/// A rooted tree whose leaves have names.
struct Tree {
  struct Node {
    std::string name;
    std::vector<int> children;
    /// Above the leaves.
    double height = 0;
  };

  /// Children come before their parent, so the root is last.
  std::vector<Node> nodes;

  int root() const { return static_cast<int>(nodes.size()) - 1; }
  /// The leaves under a node, from left to right.
  std::vector<int> leaves(int node) const;
};

std::string to_newick(const Tree& tree);
/// The first tree of a file, without its heights. Throws a UserError if it is no Newick, or has a name twice.
Tree read_newick(const fs::path& path);

/// Each leaf hangs from the groups that its path names, from the widest on. Empty names are skipped.
Tree classification(const std::vector<std::pair<std::string, std::vector<std::string>>>& paths);

/// Over the leaves that both trees have. Neither measure depends on the order of children, and both ask only about
/// what the reference decides: from 0 where the tree agrees with all of that, to 1.
struct TreeDistance {
  int leaves = 0;
  /// The share of the reference's groups that are no subtree: one half of Robinson and Foulds's distance.
  double groups = 0;
  /// The share of triples of leaves in which the tree does not have the reference's closest two closest.
  double triples = 0;
};
/// Throws a UserError if the reference decides nothing about those leaves.
TreeDistance tree_distance(const Tree& tree, const Tree& reference);

}  // namespace gourmet
