#include "models/aids/lexicon_guide.h"

#include <ATen/ops/arange.h>

namespace gourmet {
namespace {

constexpr int kKeyWidth = LexiconLayers::kKeyWidth;
/// A score that no softmax gives any weight.
constexpr double kAbsentScore = -1e9;

}  // namespace

LexiconGuide::LexiconGuide(const Transformer& model, std::span<const Source* const> sources)
    : model_(model),
      sources_(sources.begin(), sources.end()),
      is_memory_(model.config().lexicon() == ModelConfig::LEXICON_MEMORY) {
  for (const Source* source : sources) most_ = std::max(most_, std::ssize(source->suggestions));
}

LexiconGuide::Progress LexiconGuide::start(int sentence) const {
  return {sentence, std::vector<Progress::Place>(sources_[sentence]->suggestions.size())};
}

void LexiconGuide::advance(Progress& progress, Token token) const {
  for (size_t i = 0; auto& [written, finished_before] : progress.places) {
    const Tokens& pieces = sources_[progress.sentence]->suggestions[i++].pieces;
    written = pieces[written] == token ? written + 1 : pieces[0] == token ? 1 : 0;
    finished_before |= written == pieces.size();
    written %= pieces.size();
  }
}

/// [sentences * most suggestions, width]: the mean embedding of each one's pieces.
Tensor LexiconGuide::entry_vectors() const {
  Tokens pieces;
  std::vector<int32_t> owners;
  std::vector<float> shares;
  for (int64_t sentence = 0; sentence < std::ssize(sources_); ++sentence) {
    for (auto place = static_cast<int32_t>(sentence * most_); const Suggestion& one : sources_[sentence]->suggestions) {
      std::ranges::copy(one.pieces, std::back_inserter(pieces));
      owners.resize(pieces.size(), place++);
      shares.resize(pieces.size(), static_cast<float>(std::sqrt(model_.config().width()) / std::ssize(one.pieces)));
    }
  }
  const at::Device device = model_.device();
  const Tensor vectors = model_.layers().decoder.embedding->value.index_select(0, upload(pieces, device));
  return probabilities_.new_zeros({probabilities_.numel(), vectors.size(1)})
      .index_add_(0, upload(owners, device), vectors.mul(upload(shares, device).unsqueeze(1)));
}

void LexiconGuide::read(const Tensor& encoded, std::span<const int32_t> sentence_offsets, Junction& junction) {
  const int64_t sentences = std::ssize(sources_);
  std::vector<int64_t> firsts(sentences * most_);
  std::vector<int64_t> lasts(firsts.size());
  std::vector<float> probabilities(firsts.size());
  int64_t longest = 0;
  for (int64_t sentence = 0; sentence < sentences; ++sentence) {
    const Source& source = *sources_[sentence];
    const int tags = source.first_row(model_.vocabulary());
    longest = std::max(longest, source.rows(model_.vocabulary()));
    for (int64_t place = sentence * most_; const Suggestion& one : source.suggestions) {
      firsts[place] = tags + one.begin;
      lasts[place] = tags + one.end - 1;
      probabilities[place++] = one.probability;
    }
  }
  const auto table = [&](const auto& values) { return upload(values, model_.device()).view({sentences, most_}); };
  firsts_ = table(firsts);
  lasts_ = table(lasts);
  probabilities_ = table(probabilities);

  const LexiconLayers& layers = model_.layers().lexicon;
  const Tensor offsets = upload(sentence_offsets.first(sentences + 1), model_.device()).to(at::kLong).unsqueeze(1);
  const Tensor row_keys = plain_linear(encoded, layers.key);
  const auto keys_at = [&](const Tensor& rows) {
    return row_keys.index_select(0, offsets.slice(0, 0, -1).add(rows).clamp_max(encoded.size(0) - 1).flatten());
  };
  const Tensor places = at::arange(longest, offsets.options()).unsqueeze(0);
  const Tensor keys =
      is_memory_ ? keys_at(firsts_).add(keys_at(lasts_)).mul(0.5).add(plain_linear(entry_vectors(), layers.entry))
                 : keys_at(places);
  keys_ = junction(keys.view({sentences, -1, kKeyWidth}));
  absent_ = is_memory_ ? probabilities_.eq(0) : places.ge(offsets.diff(1, 0));
}

LexiconGuide::Offers LexiconGuide::offers(std::span<const Progress> rows, std::span<const Token> references) const {
  std::vector<int64_t> sentences;
  std::vector<int64_t> classes(rows.size() * most_);
  std::vector<int64_t> kinds(classes.size());
  std::vector<uint8_t> right(classes.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    const Source& source = *sources_[sentences.emplace_back(rows[row].sentence)];
    for (size_t i = 0, place = row * most_; i < source.suggestions.size(); ++i, ++place) {
      const auto [written, finished_before] = rows[row].places[i];
      const Token piece = source.suggestions[i].pieces[written];
      classes[place] = model_.output().index_of(source.target_language, piece);
      kinds[place] = written > 0 ? 1 : finished_before ? 2 : 0;
      right[place] = !references.empty() && references[row] == piece;
    }
  }
  const auto table = [&](const auto& values) { return upload(values, model_.device()).view({-1, most_}); };
  return {upload(sentences, model_.device()), table(classes), table(kinds),
          references.empty() ? Tensor() : table(right).to(at::kBool)};
}

/// [rows, places]. The rows are padded to as many for each sentence, so that one product serves all.
Tensor LexiconGuide::similarities(const Tensor& queries, std::span<const Progress> rows) const {
  std::vector<int64_t> places(rows.size());
  for (size_t i = 1; i < rows.size(); ++i) places[i] = rows[i].sentence == rows[i - 1].sentence ? places[i - 1] + 1 : 0;
  const int64_t height = std::ranges::max(places) + 1;
  const int first = rows.front().sentence;
  const int64_t count = rows.back().sentence - first + 1;
  for (size_t i = 0; i < rows.size(); ++i) places[i] += (rows[i].sentence - first) * height;
  const Tensor index = upload(places, model_.device());
  const Tensor padded =
      queries.new_zeros({count * height, kKeyWidth}).index_copy(0, index, queries.div(std::sqrt(kKeyWidth)));
  return padded.view({count, height, kKeyWidth})
      .bmm(keys_.narrow(0, first, count).mT())
      .flatten(0, 1)
      .index_select(0, index);
}

ChangedLogits LexiconGuide::apply(const Tensor& logits, const Tensor& states, std::span<const Progress> rows,
                                  std::span<const Token> references) const {
  const Offers offered = offers(rows, references);
  const Tensor queries = plain_linear(states, model_.layers().lexicon.query);
  const Tensor scores = similarities(queries.narrow(1, 0, kKeyWidth), rows)
                            .masked_fill(absent_.index_select(0, offered.sentences), kAbsentScore);
  return is_memory_ ? with_memory(logits, scores, queries.slice(1, kKeyWidth), offered)
                    : ChangedLogits{with_bias(logits, scores, offered)};
}

Tensor LexiconGuide::with_bias(const Tensor& logits, const Tensor& scores, const Offers& offers) const {
  constexpr double kFloor = 0.001;
  const auto by_row = [&](const Tensor& table) { return table.index_select(0, offers.sentences); };
  const Tensor attention = scores.softmax(1);
  const Tensor sums = attention.cumsum(1);
  const Tensor on_source = sums.gather(1, by_row(lasts_)).sub(sums.sub(attention).gather(1, by_row(firsts_)));
  const Tensor shares = on_source.mul(by_row(probabilities_).div(kFloor));
  return logits.add(logits.new_ones(logits.sizes()).scatter_add_(1, offers.classes, shares).log());
}

// A suggestion's score also has its probability, its kind, and the model's own belief in its piece. The gate's has the
// model's confidence: the log-probability of its best piece.
ChangedLogits LexiconGuide::with_memory(const Tensor& logits, const Tensor& scores, const Tensor& numbers,
                                        const Offers& offers) const {
  constexpr double kTiny = 1e-20;
  const auto number = [&](int index) { return numbers.narrow(1, index, 1); };
  const Tensor own = logits.softmax(1);
  const Tensor beliefs = own.detach().gather(1, offers.classes).add(kTiny).log();
  const Tensor entries = scores.add(probabilities_.index_select(0, offers.sentences).add(kTiny).log())
                             .add(numbers.gather(1, offers.kinds))
                             .addcmul(number(3).sigmoid(), beliefs);
  const Tensor gate = number(4).addcmul(number(5), own.detach().amax(1, true).log());
  const Tensor attention = at::cat({gate, entries}, 1).softmax(1);
  const Tensor mixed = own.mul(attention.narrow(1, 0, 1)).scatter_add_(1, offers.classes, attention.slice(1, 1));
  ChangedLogits result{mixed.add_(kTiny).log()};
  if (!offers.right.defined()) return result;
  const Tensor on_right = entries.log_softmax(1).masked_fill(offers.right.logical_not(), kAbsentScore).logsumexp(1);
  result.penalty = on_right.neg().masked_fill(offers.right.any(1).logical_not(), 0);
  return result;
}

}  // namespace gourmet
