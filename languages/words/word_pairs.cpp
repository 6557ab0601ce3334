#include "languages/words/word_pairs.h"

#include <map>
#include <ranges>
#include <set>

namespace gourmet {
namespace {

class WordRows {
 public:
  explicit WordRows(const NamedVectors& vectors) {
    for (int64_t row = 0; const std::string& name : vectors.names) rows_.try_emplace(name, row++);
  }

  std::optional<int64_t> exactly(const std::string& word) const {
    const auto found = rows_.find(word);
    return found != rows_.end() ? std::optional(found->second) : std::nullopt;
  }

  std::optional<int64_t> in_any_case(const std::string& word) const {
    if (const std::optional<int64_t> row = exactly(word)) return row;
    const std::vector<TextWord> words = split_words(word);
    return words.size() == 1 ? exactly(words[0].folded) : std::nullopt;
  }

 private:
  absl::flat_hash_map<std::string, int64_t> rows_;
};

}  // namespace

Tensor standardized(const Tensor& rows) {
  const Tensor unit = unit_rows(rows);
  return unit_rows(unit.sub(unit.mean(0)));
}

WordPairs WordPairs::shared(const NamedVectors& from, const NamedVectors& to) {
  const WordRows targets(to);
  WordPairs pairs;
  for (int64_t row = 0; row < std::ssize(from.names); ++row) {
    if (const std::optional<int64_t> same = targets.exactly(from.names[row])) {
      pairs.from.push_back(row);
      pairs.to.push_back(*same);
    }
  }
  return pairs;
}

WordPairs WordPairs::listed(const NamedVectors& from, const NamedVectors& to, std::span<const LexiconEntry> entries) {
  const WordRows sources(from);
  const WordRows targets(to);
  WordPairs pairs;
  for (const LexiconEntry& entry : entries) {
    const std::optional<int64_t> source = sources.in_any_case(entry.source);
    const std::optional<int64_t> target = targets.in_any_case(entry.target);
    if (!source || !target) continue;
    pairs.from.push_back(*source);
    pairs.to.push_back(*target);
  }
  return pairs;
}

Precision precision_at_1(const NamedVectors& from, const NamedVectors& to, const WordPairs& translations) {
  constexpr int64_t kAtOnce = 256;
  std::map<int64_t, std::set<int64_t>> right;
  for (size_t i = 0; i < translations.from.size(); ++i) right[translations.from[i]].insert(translations.to[i]);
  for (const int64_t row : WordPairs::shared(from, to).from) right.erase(row);
  if (right.empty()) return {};
  const auto rows = std::views::keys(right) | std::ranges::to<std::vector>();
  const Tensor targets = unit_rows(to.values).to(at::kFloat);
  int64_t hits = 0;
  auto next = right.begin();
  for (const Tensor& part : from.values.index_select(0, upload(rows, at::kCPU)).to(at::kFloat).split(kAtOnce)) {
    for (const int64_t nearest : download<int64_t>(part.mm(targets.t()).argmax(1)))
      hits += (next++)->second.contains(nearest);
  }
  return {std::ssize(rows), 100.0 * static_cast<double>(hits) / static_cast<double>(rows.size())};
}

}  // namespace gourmet
