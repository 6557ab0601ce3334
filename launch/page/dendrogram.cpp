#include "launch/page/dendrogram.h"

#include <fmt/format.h>

#include "data/language_codes.h"
#include "launch/page/charts.h"

namespace gourmet::page {

std::string dendrogram(const Tree& tree) {
  constexpr double kMargin = 12;
  constexpr double kRow = 16;
  constexpr double kBranches = 480;
  constexpr double kLabels = 220;
  const double top = std::max(tree.nodes.back().height, 1e-9);
  const auto x = [&](int node) { return kMargin + kBranches * (1 - tree.nodes[node].height / top); };
  std::vector<double> y(tree.nodes.size());
  std::string labels;
  double bottom = kMargin;
  for (const int leaf : tree.leaves(tree.root())) {
    const std::string& code = tree.nodes[leaf].name;
    y[leaf] = std::exchange(bottom, bottom + kRow) + kRow / 2;
    labels += fmt::format(R"(<text x="{}" y="{}">{} <tspan fill="#666">{}</tspan></text>)"
                          "\n",
                          x(leaf) + 6, y[leaf] + 4, escaped(code),
                          is_known_language(code) ? escaped(language_name(code)) : "");
  }
  std::string path;
  for (int node = 0; node <= tree.root(); ++node) {
    const std::vector<int>& children = tree.nodes[node].children;
    if (children.empty()) continue;
    y[node] = (y[children.front()] + y[children.back()]) / 2;
    for (const int child : children)
      path += fmt::format("M{:.1f} {:.1f}V{:.1f}H{:.1f}", x(node), y[node], y[child], x(child));
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{}" height="{}" font-family="sans-serif" font-size="12">
<title>A tree of languages</title>
<rect width="100%" height="100%" fill="#fff"/>
<path d="{}" fill="none" stroke="#345" stroke-linecap="square"/>
{}</svg>
)",
      kMargin + kBranches + kLabels, bottom + kMargin, path, labels);
}

}  // namespace gourmet::page
