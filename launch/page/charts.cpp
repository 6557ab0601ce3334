#include "launch/page/charts.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <set>

namespace gourmet::page {
namespace {

using Points = std::vector<std::pair<double, double>>;

/// Means of runs of points: a chart shows no more, and a week's log would make a page of megabytes.
Points thinned(Points points) {
  constexpr size_t kMostPoints = 400;
  std::erase_if(points, [](const auto& point) { return !std::isfinite(point.second); });
  const size_t count = std::min(points.size(), kMostPoints);
  Points means(count);
  for (size_t i = 0; i < count; ++i) {
    const size_t begin = points.size() * i / count;
    const size_t end = points.size() * (i + 1) / count;
    means[i].first = points[end - 1].first;
    for (size_t j = begin; j < end; ++j) means[i].second += points[j].second / static_cast<double>(end - begin);
  }
  return means;
}

/// Round numbers that cover some values.
struct Axis {
  double low;
  double high;
  double tick;

  static Axis over(double least, double most) {
    const double span = most > least ? most - least : most != 0 ? std::abs(most) : 1;
    const double power = std::pow(10, std::floor(std::log10(span / 2)));
    const double tick = power * (span / power > 10 ? 5 : span / power > 5 ? 2 : 1);
    const double low = std::floor(least / tick) * tick;
    return {low, std::max(std::ceil(most / tick) * tick, low + tick), tick};
  }

  double fraction(double value) const { return (value - low) / (high - low); }
  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int i = 0; low + (i - 0.5) * tick < high; ++i) values.push_back(low + i * tick);
    return values;
  }
};

std::string short_number(double value) {
  if (value >= 1e6) return fmt::format("{:.4g}M", value / 1e6);
  return value >= 1e4 ? fmt::format("{:.4g}k", value / 1e3) : fmt::format("{:.4g}", value);
}

/// One hue from light to dark, which any eye can order.
std::string shaded(const char* element, const Cell& cell, double most, const std::string& content) {
  const double lightness = 96 - 68 * std::clamp(cell.value / most, 0.0, 1.0);
  return fmt::format(
      R"html(<{0} style="background:hsl(210 70% {1:.0f}%);color:{2}" title="{3} → {4}: {5:.2f}">{6}</{0}>)html",
      element, lightness, lightness < 56 ? "#fff" : "#000", escaped(cell.source), escaped(cell.target), cell.value,
      content);
}

/// Takes the directions whose `side` is the hub out of `cells`.
std::string take_tiles(std::vector<Cell>& cells, const std::string& hub, std::string Cell::* side, double most) {
  const auto taken = std::ranges::stable_partition(cells, [&](const Cell& cell) { return cell.*side != hub; });
  std::ranges::stable_sort(taken, std::greater(), &Cell::value);
  const bool from = side == &Cell::source;
  std::string html = fmt::format(R"(<h3>{} {}</h3><div class="tiles">)", from ? "From" : "Into", escaped(hub));
  for (const Cell& cell : taken) {
    html += shaded("span", cell, most,
                   fmt::format("<b>{}</b>{:.1f}", escaped(from ? cell.target : cell.source), cell.value));
  }
  cells.erase(taken.begin(), taken.end());
  return html + "</div>";
}

std::string matrix(const std::vector<Cell>& cells, double most) {
  constexpr size_t kMostWithNumbers = 24;
  std::map<std::string, std::map<std::string, const Cell*>> rows;
  std::set<std::string> targets;
  for (const Cell& cell : cells) {
    rows[cell.source][cell.target] = &cell;
    targets.insert(cell.target);
  }
  const bool roomy = targets.size() <= kMostWithNumbers;
  std::string html = fmt::format(R"(<h3>From the row into the column</h3><table class="matrix{}"><tr><th></th>)",
                                 roomy ? "" : " dense");
  for (const std::string& target : targets) html += fmt::format("<th>{}</th>", escaped(target));
  for (const auto& [source, row] : rows) {
    html += fmt::format("</tr><tr><th>{}</th>", escaped(source));
    for (const std::string& target : targets) {
      const Cell* cell = row.contains(target) ? row.at(target) : nullptr;
      html +=
          cell == nullptr ? "<td></td>" : shaded("td", *cell, most, roomy ? fmt::format("{:.1f}", cell->value) : "");
    }
  }
  return html + "</tr></table>";
}

}  // namespace

std::string escaped(std::string_view text) {
  return absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string line_chart(const std::string& title, std::vector<Curve> curves) {
  constexpr std::array kColours{"#1f6fb5", "#d9730d"};
  Points all;
  for (Curve& curve : curves) {
    curve.points = thinned(std::move(curve.points));
    all.insert(all.end(), curve.points.begin(), curve.points.end());
  }
  if (all.empty()) return {};
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &Points::value_type::second);
  const Axis steps = Axis::over(0, std::ranges::max(all).first);
  const Axis values = Axis::over(lowest.second, highest.second);
  const auto x = [&](double step) { return 48 + 296 * steps.fraction(step); };
  const auto y = [&](double value) { return 178 - 170 * values.fraction(value); };

  std::string caption = escaped(title);
  std::string svg;
  for (const double value : values.ticks()) {
    svg += fmt::format(
        R"(<path class="grid" d="M48 {0:.1f}h296"/><text x="43" y="{0:.1f}" dy="4" text-anchor="end">{1}</text>)",
        y(value), short_number(value));
  }
  for (const double step : steps.ticks()) {
    svg += fmt::format(R"(<text x="{:.1f}" y="194" text-anchor="middle">{}</text>)", x(step), short_number(step));
  }
  for (size_t i = 0; i < curves.size(); ++i) {
    const auto& [name, points] = curves[i];
    if (points.empty()) continue;
    const char* colour = kColours.at(i);
    if (!name.empty()) caption += fmt::format(R"( <span style="color:{}">● {}</span>)", colour, escaped(name));
    svg += fmt::format(R"(<polyline stroke="{}" points=")", colour);
    for (const auto& [step, value] : points) svg += fmt::format("{:.1f},{:.1f} ", x(step), y(value));
    svg += fmt::format(R"("/><circle cx="{:.1f}" cy="{:.1f}" r="2.5" fill="{}"/>)", x(points.back().first),
                       y(points.back().second), colour);
  }
  return fmt::format(R"(<figure><figcaption>{}</figcaption><svg viewBox="0 0 360 200">{}</svg></figure>)", caption,
                     svg);
}

std::string heat_map(std::vector<Cell> cells, double most) {
  constexpr int kFewestOfAHub = 40;
  std::map<std::string, int> directions;
  for (const Cell& cell : cells) {
    ++directions[cell.source];
    ++directions[cell.target];
  }
  std::string html;
  for (const auto& [language, count] : directions) {
    // Where most languages have that many, a matrix is full enough to read.
    if (count < kFewestOfAHub || 4 * count < std::ssize(cells)) continue;
    html += take_tiles(cells, language, &Cell::source, most);
    html += take_tiles(cells, language, &Cell::target, most);
  }
  return cells.empty() ? html : html + matrix(cells, most);
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::string html = R"(<table class="list">)";
  for (const std::vector<std::string>& row : rows) {
    html += "<tr>";
    for (const std::string& text : row) {
      html += fmt::format(R"(<{0} dir="auto">{1}</{0}>)", &row == &rows.front() ? "th" : "td", escaped(text));
    }
    html += "</tr>";
  }
  return html + "</table>";
}

}  // namespace gourmet::page
