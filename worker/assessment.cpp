#include "worker/assessment.h"

#include <algorithm>

#include "data/text_coder.h"
#include "evaluation/metrics.h"
#include "worker/aids/annotation.h"

namespace gourmet {
namespace {

/// Each language's first training sentences or, where it has none, its held-out ones.
std::vector<std::vector<std::string>> language_samples(const Corpus& corpus) {
  constexpr int64_t kSentences = 2000;
  std::vector<std::vector<std::string>> samples(corpus.vocabulary().languages().size());
  TextCoders texts(corpus.vocabulary());
  for (const Split split : kSplits) {
    std::vector<int64_t> sources(samples.size());
    for (const Direction& direction : corpus.directions(split)) {
      if (samples[direction.target()].empty()) ++sources[direction.target()];
    }
    for (const Direction& direction : corpus.directions(split)) {
      if (sources[direction.target()] == 0) continue;
      const int64_t count = std::min(kSentences / sources[direction.target()] + 1, direction.size());
      for (int64_t i = 0; i < count; ++i) {
        samples[direction.target()].push_back(
            texts.decode(direction.target_tokens(i * direction.size() / count), direction.target()));
      }
    }
  }
  return samples;
}

/// Replaces the chosen sources by their translations. They pass through text, as between two `translate` commands.
void move_to_pivot(Translator& translator, const Vocabulary& vocabulary, Language pivot, std::span<const size_t> chosen,
                   std::vector<Source>& sources) {
  std::vector<Source> first_leg;
  for (const size_t i : chosen) first_leg.emplace_back(sources[i]).target_language = pivot;
  const std::vector<Translation> translations = translator.translate(first_leg);
  for (size_t i = 0; i < chosen.size(); ++i) {
    sources[chosen[i]].language = pivot;
    sources[chosen[i]].tokens = fitted(vocabulary.encode(vocabulary.decode(translations[i].tokens)));
  }
}

}  // namespace

void Assessment::choose(std::span<const Direction> directions, int64_t sentences) {
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  directions_.clear();
  for (const Direction& direction : directions) {
    const std::string& source = codes[direction.source()];
    const std::optional<Language> target = model_vocabulary_.find_language(codes[direction.target()]);
    if (!target || !model_vocabulary_.can_read(source)) continue;
    directions_.push_back({direction, model_vocabulary_.find_language(source).value_or(0), *target,
                           std::min(sentences, direction.size())});
  }
}

std::vector<Aids::Way> Assessment::ways() const {
  const std::vector<std::string>& codes = corpus_.vocabulary().languages();
  std::vector<Aids::Way> ways;
  ways.reserve(directions_.size());
  for (const Chosen& chosen : directions_)
    ways.emplace_back(codes[chosen.direction.source()], codes[chosen.direction.target()]);
  return ways;
}

Hypotheses Assessment::translate(const Transformer& model, Aids& aids, const SearchOptions& search,
                                 int64_t loss_batch_tokens, int rank, int ranks) const {
  const Vocabulary& vocabulary = model.vocabulary();
  Recoder for_model(corpus_.vocabulary(), vocabulary);
  Hypotheses hypotheses;
  std::vector<Source> sources;
  std::vector<Tokens> unmarked;
  std::vector<Example> examples;
  std::vector<size_t> pivoted;
  const std::vector<Aids::Way> all_ways = ways();
  int64_t turn = 0;
  for (int d = 0; d < std::ssize(directions_); ++d) {
    const Chosen& chosen = directions_[d];
    const auto& [from, to] = all_ways[d];
    const bool direct = pivot_.empty() || pivot_ == from || pivot_ == to;
    const int first = hypotheses.sentences_size();
    for (int64_t i = 0; i < chosen.sentences; ++i) {
      if (turn++ % ranks != rank) continue;
      Hypotheses::Sentence& sentence = *hypotheses.add_sentences();
      sentence.set_direction(d);
      sentence.set_index(i);
      if (!direct) pivoted.push_back(sources.size());
      unmarked.push_back(fitted(for_model.source(chosen.direction.source_tokens(i), from)));
      sources.push_back({unmarked.back(), chosen.model_target, 0, chosen.model_source});
    }
    aids.add_to(std::span(sources).subspan(first), all_ways[d]);
    for (int i = first; loss_batch_tokens > 0 && i < hypotheses.sentences_size(); ++i) {
      const Tokens reference = chosen.direction.target_tokens(hypotheses.sentences(i).index());
      examples.push_back(make_example(model, sources[i], for_model.target(reference, to)));
    }
  }
  Translator translator(model, aids.added_to({search}));
  if (!pivot_.empty()) move_to_pivot(translator, vocabulary, vocabulary.language(pivot_), pivoted, sources);
  const std::vector<Translation> translations = translator.translate(sources);
  const std::vector<double> losses =
      sentence_losses(model, examples, loss_batch_tokens, {.language_model = aids.language_model()}).sums;
  TextCoders texts(vocabulary);
  for (int i = 0; i < hypotheses.sentences_size(); ++i) {
    Hypotheses::Sentence& sentence = *hypotheses.mutable_sentences(i);
    sentence.set_text(texts.decode(translations[i].tokens, sources[i].target_language));
    if (const PieceLexicon* terms = aids.terms(all_ways[sentence.direction()])) {
      const TermCount count = count_terms(unmarked[i], translations[i].tokens, *terms);
      sentence.set_terms(count.terms);
      sentence.set_terms_used(count.used);
    }
    if (losses.empty()) continue;
    sentence.set_tokens(examples[i].target_rows());
    sentence.set_loss(losses[i]);
  }
  return hypotheses;
}

const LanguageIdentifier& Assessment::identifier() {
  if (!identifier_) identifier_.emplace(language_samples(corpus_));
  return *identifier_;
}

Report Assessment::score(std::span<const Hypotheses> parts) {
  std::vector<std::vector<const Hypotheses::Sentence*>> sorted;
  sorted.reserve(directions_.size());
  for (const Chosen& chosen : directions_) sorted.emplace_back(chosen.sentences);
  for (const Hypotheses& part : parts) {
    for (const auto& sentence : part.sentences()) sorted[sentence.direction()][sentence.index()] = &sentence;
  }

  const Vocabulary& vocabulary = corpus_.vocabulary();
  TextCoders texts(vocabulary);
  Report report;
  for (size_t d = 0; d < directions_.size(); ++d) {
    const Direction& direction = directions_[d].direction;
    DirectionScores& scores = report.directions.emplace_back();
    scores.source = vocabulary.languages()[direction.source()];
    scores.target = vocabulary.languages()[direction.target()];
    scores.supervised = corpus_.supervised(direction.source(), direction.target());
    scores.sentences = directions_[d].sentences;

    std::vector<std::string> hypotheses;
    std::vector<std::string> references;
    int64_t tokens = 0;
    for (const Hypotheses::Sentence* sentence : sorted[d]) {
      hypotheses.push_back(sentence->text());
      references.push_back(texts.decode(direction.target_tokens(sentence->index()), direction.target()));
      scores.loss += sentence->loss();
      tokens += sentence->tokens();
      scores.terms += sentence->terms();
      scores.terms_used += sentence->terms_used();
    }
    scores.example = {texts.decode(direction.source_tokens(0), direction.source()), hypotheses[0], references[0]};
    const auto percent_on_target = [&](Lines lines) {
      const auto hits =
          std::ranges::count(lines, direction.target(), [&](const auto& line) { return identifier().identify(line); });
      return 100.0 * static_cast<double>(hits) / static_cast<double>(lines.size());
    };
    const Score bleu_score = bleu(hypotheses, references, tokenizer_for(scores.target));
    scores.loss /= static_cast<double>(std::max<int64_t>(tokens, 1));
    scores.bleu = bleu_score.value;
    scores.bleu_signature = bleu_score.signature;
    scores.chrf = chrf(hypotheses, references).value;
    scores.chrf_plus_plus = chrf(hypotheses, references, 2).value;
    scores.ter = ter(hypotheses, references).value;
    scores.on_target = percent_on_target(hypotheses);
    scores.references_on_target = percent_on_target(references);
  }
  return report;
}

}  // namespace gourmet
