#include "languages/tree.h"

#include <algorithm>
#include <map>
#include <set>

#include "common/errors.h"

namespace gourmet {
namespace {

/// A tree, seen through some of its leaves, which are numbered.
struct Groups {
  Groups(const Tree& tree, const std::map<std::string, int>& numbers)
      : joins(numbers.size(), std::vector<int>(numbers.size())) {
    std::vector<std::vector<int>> members(tree.nodes.size());
    for (int node = 0; node <= tree.root(); ++node) {
      std::vector<int>& own = members[node];
      const auto& [name, children, height] = tree.nodes[node];
      if (children.empty() && numbers.contains(name)) own = {numbers.at(name)};
      for (const int child : children) {
        for (const int a : own) {
          for (const int b : members[child]) joins[a][b] = joins[b][a] = node;
        }
        std::ranges::copy(std::exchange(members[child], {}), std::back_inserter(own));
      }
      std::ranges::sort(own);
      if (own.size() > 1 && own.size() < numbers.size()) sets.insert(own);
    }
  }

  /// Which of a, b and c stands apart from the other two, or -1.
  int outsider(int a, int b, int c) const {
    const int ab = joins[a][b];
    const int ac = joins[a][c];
    return ab < ac ? c : ac < ab ? b : joins[b][c] < ab ? a : -1;
  }

  std::set<std::vector<int>> sets;
  /// For two leaves, the lowest node above both.
  std::vector<std::vector<int>> joins;
};

}  // namespace

std::vector<int> Tree::leaves(int node) const {
  std::vector<int> found;
  for (std::vector<int> open{node}; !open.empty();) {
    const int next = open.back();
    open.pop_back();
    if (nodes[next].children.empty()) found.push_back(next);
    open.insert(open.end(), nodes[next].children.rbegin(), nodes[next].children.rend());
  }
  return found;
}

Tree classification(const std::vector<std::pair<std::string, std::vector<std::string>>>& paths) {
  Tree tree;
  // Descending, so that a group comes before those that hold it.
  std::map<std::vector<std::string>, std::vector<int>, std::greater<>> groups;
  for (auto [leaf, path] : paths) {
    std::erase(path, "");
    groups[path].push_back(static_cast<int>(tree.nodes.size()));
    tree.nodes.push_back({leaf});
  }
  for (const auto& [path, children] : groups) {
    if (!path.empty()) groups[{path.begin(), path.end() - 1}].push_back(static_cast<int>(tree.nodes.size()));
    tree.nodes.push_back({"", children});
  }
  return tree;
}

TreeDistance tree_distance(const Tree& tree, const Tree& reference) {
  std::set<std::string> names;
  for (const int leaf : tree.leaves(tree.root())) names.insert(tree.nodes[leaf].name);
  std::map<std::string, int> numbers;
  for (const Tree::Node& node : reference.nodes) {
    if (node.children.empty() && names.contains(node.name)) numbers.emplace(node.name, numbers.size());
  }
  const Groups found(tree, numbers);
  const Groups wanted(reference, numbers);
  const auto count = static_cast<int>(numbers.size());
  if (wanted.sets.empty())
    throw UserError(
        "the reference has {} of the languages, and no groups among them; name its leaves by the same codes", count);
  double decided = 0;
  double wrong = 0;
  for (int a = 0; a < count; ++a) {
    for (int b = 0; b < a; ++b) {
      for (int c = 0; c < b; ++c) {
        const int outsider = wanted.outsider(a, b, c);
        decided += outsider >= 0;
        wrong += outsider >= 0 && outsider != found.outsider(a, b, c);
      }
    }
  }
  const auto missing = std::ranges::count_if(wanted.sets, [&](const auto& set) { return !found.sets.contains(set); });
  return {count, static_cast<double>(missing) / static_cast<double>(wanted.sets.size()), wrong / decided};
}

}  // namespace gourmet
