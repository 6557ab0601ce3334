#include "models/objectives/text.h"

#include "data/noise.h"

namespace gourmet {

TextBatch::TextBatch(const Transformer& model, std::span<const Example> examples, const Objective& objective, Mode mode)
    : MicroBatch(model, mode, /*plain=*/false), objective_(objective) {
  const Rows& rows =
      objective.kind == Objective::Kind::encoder_text ? pack_for_encoder(examples) : pack_for_decoder(examples);
  std::ranges::stable_sort(questions_, {}, &Question::language);
  std::vector<PackedSentence> by_language;
  Tokens answers;
  for (const auto& [language, row, answer] : questions_) {
    if (by_language.empty() || by_language.back().language != language) by_language.push_back({0, language});
    ++by_language.back().length;
    asked_rows_.push_back(row);
    answers.push_back(answer);
  }
  if (!answers.empty())
    cross_entropy_.emplace(model.output(), Rows(std::move(by_language), staging_), answers, staging_);
  seal(rows, examples.size(), std::ssize(answers));
}

void TextBatch::ask_about(Tokens& inputs, size_t end, size_t count, Language language, RandomKey key) {
  const std::span<Token> pieces = std::span(inputs).subspan(end - count, count);
  const bool predicts_next = objective_.mask == 0;
  Tokens answers = predicts_next ? Tokens(pieces.begin(), pieces.end())
                                 : mask_pieces(pieces, objective_.mask, model_.vocabulary(), key.with("mask"));
  if (predicts_next) answers.push_back(model_.vocabulary().end_of_sentence());
  for (auto row = static_cast<int32_t>(end - count) - (predicts_next ? 1 : 0); const Token answer : answers) {
    if (answer != kNoToken && row >= 0) questions_.push_back({language, row, answer});
    ++row;
  }
}

const Rows& TextBatch::pack_for_encoder(std::span<const Example> examples) {
  FramedSources framed(model_);
  for (const auto& [source, target, weight] : examples) {
    const Source own{fitted(model_.output().spell(source.tokens, source.language)), source.target_language, source.key,
                     source.language};
    framed.add(own);
    // With no tag, nothing comes before the first piece to predict it.
    const size_t unseen =
        objective_.mask == 0 && own.first_row(model_.vocabulary()) == 0 && !own.tokens.empty() ? 1 : 0;
    ask_about(framed.tokens, framed.tokens.size() - 1, own.tokens.size() - unseen, own.language, RandomKey(own.key));
    if (target.empty()) continue;
    framed.join({target, own.language, 0, own.target_language});
    ask_about(framed.tokens, framed.tokens.size() - 1, target.size(), own.target_language, RandomKey(own.key).with(1));
  }
  return encoder_.emplace(framed, mode_, staging_, Padding(), /*causal=*/objective_.mask == 0).rows;
}

const Rows& TextBatch::pack_for_decoder(std::span<const Example> examples) {
  FramedTargets framed(model_);
  for (const auto& [source, target, weight] : examples) {
    framed.add(target, source.target_language, source.key);
    ask_about(framed.inputs, framed.inputs.size(), target.size(), source.target_language, RandomKey(source.key));
  }
  return decoder_.emplace(framed, nullptr, mode_, staging_, Padding(), /*causal=*/objective_.mask == 0).rows();
}

Tensor TextBatch::forward_and_backward() {
  Tensor all = at::zeros({offsets().back(), 2}, model_.device());
  if (!cross_entropy_) return all;
  const Tensor rows = upload(asked_rows_, model_.device());
  const Tensor states =
      (encoder_ ? model_.read(model_.layers().encoder, *encoder_, mode_) : decoder_->decode()).index_select(0, rows);
  const auto [losses, d_states] = (*cross_entropy_)(states.detach(), objective_.smoothing, mode_);
  backpropagate({states}, {d_states});
  return all.index_copy_(0, rows, losses);
}

}  // namespace gourmet
