#include "models/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace gourmet {
namespace {

/// Hypotheses share their beginnings: each is a node in a tree of tokens.
struct Node {
  int parent;
  Token token;
};

struct Hypothesis {
  int sentence;
  int node = -1;
  double log_probability = 0;
  bool shows_text = false;
};

struct Extension {
  int row;
  Token token;
  double log_probability;
};

struct Finished {
  Hypothesis hypothesis;
  double score;
};

class Search {
 public:
  Search(const Vocabulary& vocabulary, std::span<const int> max_lengths, const SearchOptions& options)
      : vocabulary_(vocabulary), max_lengths_(max_lengths), options_(options), best_(max_lengths.size()) {
    for (int i = 0; i < std::ssize(max_lengths); ++i) live_.push_back({i});
  }

  std::vector<Translation> run(StepDecoder& decoder) {
    // One more than the width, in case one of a row's best ends the sentence. Greedy search then has nothing to go on
    // with.
    const int count = options_.width == 1 ? 1 : options_.width + 1;
    for (int length = 1; !live_.empty(); ++length) {
      Tokens tokens;
      std::vector<bool> may_end;
      for (const Hypothesis& hypothesis : live_) {
        tokens.push_back(hypothesis.node < 0 ? -1 : nodes_[hypothesis.node].token);
        may_end.push_back(hypothesis.shows_text && length > options_.min_length);
      }
      const std::vector<Candidate> candidates = decoder.step(tokens, may_end, count);
      std::vector<Extension> extensions;
      for (int row = 0; row < std::ssize(live_); ++row) {
        for (const Candidate& candidate : std::span(candidates).subspan(row * count, count)) {
          extensions.push_back({row, candidate.token, live_[row].log_probability + candidate.log_probability});
        }
        if (row + 1 == std::ssize(live_) || live_[row + 1].sentence != live_[row].sentence) {
          advance(live_[row].sentence, extensions, length);
          extensions.clear();
        }
      }
      live_ = std::exchange(next_, {});
      decoder.keep(std::exchange(kept_rows_, {}));
    }
    return translations();
  }

 private:
  void advance(int sentence, std::vector<Extension>& extensions, int length) {
    std::ranges::stable_sort(extensions, std::greater(), &Extension::log_probability);
    const double penalty = std::pow((5.0 + length) / 6, options_.length_penalty);
    std::vector<Finished>& best = best_[sentence];
    const auto beaten = [&](double score) { return std::ssize(best) == options_.n_best && best.back().score >= score; };
    int kept = 0;
    for (const Extension& extension : extensions) {
      const double score = extension.log_probability / penalty;
      // A sentence is done once its n best finished translations outscore all that is still open.
      if (kept == options_.width || (kept == 0 && beaten(score))) break;
      Hypothesis hypothesis = live_[extension.row];
      hypothesis.log_probability = extension.log_probability;
      const bool ends = extension.token == vocabulary_.end_of_sentence();
      if (!ends) {
        nodes_.push_back({hypothesis.node, extension.token});
        hypothesis.node = static_cast<int>(nodes_.size()) - 1;
        hypothesis.shows_text = hypothesis.shows_text || !vocabulary_.is_blank(extension.token);
      }
      if (ends || length >= max_lengths_[sentence]) {
        best.insert(std::ranges::upper_bound(best, score, std::greater(), &Finished::score), {hypothesis, score});
        if (std::ssize(best) > options_.n_best) best.pop_back();
      } else {
        next_.push_back(hypothesis);
        kept_rows_.push_back(extension.row);
        ++kept;
      }
    }
  }

  Translation spell_out(const Finished& finished) const {
    Translation translation{{}, finished.hypothesis.log_probability, finished.score};
    for (int node = finished.hypothesis.node; node >= 0; node = nodes_[node].parent)
      translation.tokens.push_back(nodes_[node].token);
    std::ranges::reverse(translation.tokens);
    return translation;
  }

  std::vector<Translation> translations() const {
    std::vector<Translation> result;
    for (const std::vector<Finished>& best : best_) {
      Translation& first = result.emplace_back(spell_out(best.at(0)));
      for (const Finished& other : std::span(best).subspan(1)) first.others.push_back(spell_out(other));
    }
    return result;
  }

  const Vocabulary& vocabulary_;
  std::span<const int> max_lengths_;
  SearchOptions options_;
  std::vector<Node> nodes_;
  std::vector<Hypothesis> live_;
  std::vector<Hypothesis> next_;
  std::vector<int> kept_rows_;
  /// By sentence, best first.
  std::vector<std::vector<Finished>> best_;
};

}  // namespace

std::vector<Translation> beam_search(StepDecoder& decoder, const Vocabulary& vocabulary,
                                     std::span<const int> max_lengths, const SearchOptions& options) {
  return Search(vocabulary, max_lengths, options).run(decoder);
}

}  // namespace gourmet
