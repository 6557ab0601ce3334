#include "models/search/beam_search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "models/search/term_tracker.h"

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
  /// Null for a sentence with no required terms.
  std::shared_ptr<const TermTracker> terms;

  bool has_all_terms() const { return !terms || terms->has_all(); }
};

struct Extension {
  int row;
  Token token;
  double log_probability;
};

struct Finished {
  Hypothesis hypothesis;
  double score;

  /// One that the length limit has cut off before it had its terms comes after any other.
  std::pair<bool, double> rank() const { return {hypothesis.has_all_terms(), score}; }
};

class Search {
 public:
  Search(const Vocabulary& vocabulary, std::span<const int> max_lengths, const SearchOptions& options,
         std::span<const Source* const> sources)
      : vocabulary_(vocabulary), max_lengths_(max_lengths), options_(options), best_(max_lengths.size()) {
    for (int i = 0; i < std::ssize(max_lengths); ++i) live_.push_back({i});
    for (size_t i = 0; i < sources.size(); ++i) {
      if (!sources[i]->required.empty())
        live_[i].terms = std::make_shared<TermTracker>(sources[i]->required, vocabulary);
    }
  }

  std::vector<Translation> run(StepDecoder& decoder) {
    // One more than the width, in case one of a row's best ends the sentence. Greedy search then has nothing to go on
    // with.
    const int count = options_.width == 1 ? 1 : options_.width + 1;
    for (int length = 1; !live_.empty(); ++length) {
      Tokens tokens;
      std::vector<bool> may_end;
      std::vector<AskedToken> asked;
      for (const Hypothesis& hypothesis : live_) {
        const int row = static_cast<int>(tokens.size());
        tokens.push_back(hypothesis.node < 0 ? -1 : nodes_[hypothesis.node].token);
        may_end.push_back(hypothesis.shows_text && length > options_.min_length && hypothesis.has_all_terms());
        if (!hypothesis.terms) continue;
        for (const Token token : hypothesis.terms->wanted()) asked.push_back({row, token});
        if (may_end.back()) asked.push_back({row, vocabulary_.end_of_sentence()});
      }
      const std::vector<Candidate> candidates = decoder.step(tokens, may_end, count, asked);
      size_t next_asked = 0;
      std::vector<Extension> extensions;
      for (int row = 0; row < std::ssize(live_); ++row) {
        const auto extend = [&](const Candidate& candidate) {
          extensions.push_back({row, candidate.token, live_[row].log_probability + candidate.log_probability});
        };
        const std::span<const Candidate> best = std::span(candidates).subspan(row * count, count);
        std::ranges::for_each(best, extend);
        for (; next_asked < asked.size() && asked[next_asked].row == row; ++next_asked) {
          const Candidate& candidate = candidates[live_.size() * count + next_asked];
          if (!std::ranges::contains(best, candidate.token, &Candidate::token)) extend(candidate);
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
  TermTracker terms_after(const Extension& extension) const {
    TermTracker terms = *live_[extension.row].terms;
    terms.advance(extension.token);
    return terms;
  }

  /// Reorders sorted extensions, so that the beam is shared out evenly among banks: the extensions that have as many
  /// pieces of terms. Where there are more banks than places, the highest and the likeliest get one. Those that end the
  /// sentence take no place, and go first. Returns the best log-probability of the others.
  double allocate(std::vector<Extension>& extensions) const {
    struct Place {
      int round;
      int bank;
      Extension extension;
    };
    std::vector<Place> places;
    std::map<int, int> sizes;
    double best_open = -std::numeric_limits<double>::infinity();
    for (const Extension& extension : extensions) {
      const bool ends = extension.token == vocabulary_.end_of_sentence();
      const int bank = ends ? -1 : terms_after(extension).bank();
      places.push_back({ends ? -1 : sizes[bank]++, bank, extension});
      if (!ends) best_open = std::max(best_open, extension.log_probability);
    }
    std::ranges::stable_sort(places, {}, [&](const Place& place) {
      return std::pair(place.round, place.round >= 0 && place.bank != sizes.rbegin()->first);
    });
    std::ranges::transform(places, extensions.begin(), &Place::extension);
    return best_open;
  }

  void advance(int sentence, std::vector<Extension>& extensions, int length) {
    std::ranges::stable_sort(extensions, std::greater(), &Extension::log_probability);
    const double penalty = std::pow((5.0 + length) / 6, options_.length_penalty);
    std::vector<Finished>& best = best_[sentence];
    const auto beaten = [&](double log_probability) {
      return std::ssize(best) == options_.n_best && best.back().rank() >= std::pair(true, log_probability / penalty);
    };
    const double best_open = live_[extensions[0].row].terms ? allocate(extensions) : extensions.back().log_probability;
    int kept = 0;
    for (const Extension& extension : extensions) {
      // A sentence is done once its n best finished translations outscore all that is still open.
      if (kept == options_.width || (kept == 0 && beaten(std::max(extension.log_probability, best_open)))) break;
      Hypothesis hypothesis = live_[extension.row];
      hypothesis.log_probability = extension.log_probability;
      const bool ends = extension.token == vocabulary_.end_of_sentence();
      if (!ends) {
        nodes_.push_back({hypothesis.node, extension.token});
        hypothesis.node = static_cast<int>(nodes_.size()) - 1;
        hypothesis.shows_text = hypothesis.shows_text || !vocabulary_.is_blank(extension.token);
        if (hypothesis.terms) hypothesis.terms = std::make_shared<TermTracker>(terms_after(extension));
      }
      if (ends || length >= max_lengths_[sentence]) {
        const Finished finished{hypothesis, extension.log_probability / penalty};
        best.insert(std::ranges::upper_bound(best, finished.rank(), std::greater(), &Finished::rank), finished);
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
                                     std::span<const int> max_lengths, const SearchOptions& options,
                                     std::span<const Source* const> sources) {
  return Search(vocabulary, max_lengths, options, sources).run(decoder);
}

}  // namespace gourmet
