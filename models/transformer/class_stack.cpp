#include "models/transformer/class_stack.h"

#include <algorithm>

#include "models/kernels/launch.h"

namespace gourmet {

using namespace kernels;

ClassStack::ClassStack(const OutputLayer& output, std::span<const Language> languages, Staging& staging)
    : output_(output) {
  if (!output.per_language()) {
    // The tags after the pieces will do as padding.
    const int64_t padded = (output.most_classes() + 7) / 8 * 8;
    rows_ = padded <= output.table_.shape[0] ? padded : output.most_classes();
    return;
  }
  for (const Language language : languages) {
    const int32_t start = output.list_starts_[language];
    runs_.push_back({language, static_cast<int32_t>(rows_), output.list_starts_[language + 1] - start, start});
    rows_ += runs_.back().count;
  }
  runs_.resize(staging.room(std::ssize(runs_)), {0, static_cast<int32_t>(rows_), 0, 0});
  staged_runs_ = staging.add(runs_);
  rows_ = staging.room(rows_);
}

Block ClassStack::block(Language language) const {
  const auto width = static_cast<int32_t>(output_.table_.shape[1]);
  if (!output_.per_language()) return {0, static_cast<int32_t>(rows_), width};
  const ClassRun& run = *std::ranges::find(runs_, language, &ClassRun::language);
  return {int64_t{run.first} * width, run.count, width};
}

Tensor ClassStack::gather() const {
  const Tensor& table = output_.table_.value;
  if (!output_.per_language()) return table.narrow(0, 0, rows_);
  Tensor stack = at::empty({rows_, table.size(1)}, table.options());
  with_type_of(table, [&]<class T>() {
    launch(GatherClasses<T>{data<T>(table), data<int32_t>(output_.lists_), staged_runs_.data(),
                            static_cast<int>(runs_.size()), static_cast<int>(table.size(1)), data<T>(stack)},
           rows_, stack);
  });
  return stack;
}

Tensor ClassStack::gradient_buffer() const {
  const Tensor& gradient = output_.table_.gradient;
  return output_.per_language() ? at::empty({rows_, gradient.size(1)}, gradient.options())
                                : gradient.narrow(0, 0, rows_);
}

void ClassStack::commit_gradient(const Tensor& buffer) const {
  if (!output_.per_language()) return;
  const Vocabulary& vocabulary = output_.vocabulary_;
  launch(AddClassGradients{data<float>(buffer), data<PieceSet>(output_.sets_on_device_),
                           static_cast<int>(vocabulary.languages().size()), staged_runs_.data(),
                           static_cast<int>(runs_.size()), static_cast<int>(buffer.size(1)),
                           data<float>(output_.table_.gradient)},
         vocabulary.pieces(), buffer);
}

LogitChunk::LogitChunk(const ClassStack& stack, std::span<const LanguageSegment> segments,
                       std::span<const Token> marked, Staging& staging)
    : bias_(stack.output().bias()),
      first_(segments.front()),
      classes_(stack.output().classes(first_.language)),
      multiple_(stack.block(segments.front().language).rows % 8 == 0 ? 8 : 1) {
  const OutputLayer& output = stack.output();
  std::vector<Block> states;
  std::vector<Block> weights;
  std::vector<Block> logits;
  std::vector<LogitRow> row_list;
  for (const auto& [language, begin, size] : segments) {
    const Block own = weights.emplace_back(stack.block(language));
    states.push_back({begin * own.columns, static_cast<int32_t>(size), own.columns});
    logits.push_back({size_, static_cast<int32_t>(size), own.rows});
    const int classes = output.classes(language);
    for (const Token token : marked.subspan(begin, size)) {
      row_list.push_back({size_, classes, token < 0 ? -1 : output.index_of(language, token)});
      size_ += own.rows;
    }
  }
  rows = staging.add(row_list);
  const auto blocks = [&](std::vector<Block>& list) {
    return output.per_language() ? Blocks(std::move(list), staging) : Blocks(std::move(list));
  };
  states_ = blocks(states);
  weights_ = blocks(weights);
  logits_ = blocks(logits);
  if (output.per_language()) size_ = staging.room(size_, 2);
}

Tensor LogitChunk::logits(const Tensor& states, const Matrix& weights) const {
  const bool quantized = weights.quantized.defined();
  Tensor result = quantized ? weights.project(of(states)).view({-1, multiple_})
                            : at::empty({size_ / multiple_, multiple_}, states.options());
  if (!quantized) multiply_blocks({result, logits_}, {states, states_}, BlocksOf{weights.value, weights_}.t());
  if (bias_ != nullptr) result.view({rows.size, -1}).add_(bias_->value.narrow(0, 0, size_ / rows.size));
  return result;
}

void LogitChunk::backward(const Tensor& d_logits, const Tensor& states, const Tensor& weights, const Tensor& d_states,
                          const Tensor& d_weights, float keep) const {
  const BlocksOf incoming{d_logits, logits_};
  multiply_blocks({d_states, states_}, incoming, {weights, weights_});
  multiply_blocks({d_weights, weights_}, incoming.t(), {states, states_}, keep);
  if (bias_ != nullptr)
    bias_->gradient.narrow(0, 0, size_ / rows.size).add_(d_logits.view({rows.size, -1}).sum(0, false, at::kFloat));
}

}  // namespace gourmet
