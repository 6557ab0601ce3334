#include "models/search/guides.h"

#include "models/aids/lexicon_guide.h"

namespace gourmet {
namespace {

class LexiconSteps : public StepGuide {
 public:
  LexiconSteps(const Transformer& model, std::span<const Source* const> sources, const CachedDecoder& decoder)
      : guide_(model, sources) {
    const at::NoGradGuard no_gradients;
    Junction unused;
    guide_.read(decoder.encoded(), decoder.source_offsets(), unused);
    for (int i = 0; i < std::ssize(sources); ++i) rows_.push_back(guide_.start(i));
  }

  void extend(const Tokens& tokens) override {
    for (size_t i = 0; i < rows_.size(); ++i) guide_.advance(rows_[i], tokens[i]);
  }

  void keep(std::span<const int> rows) override {
    const std::vector<LexiconGuide::Progress> before = std::exchange(rows_, {});
    for (const int row : rows) rows_.push_back(before[row]);
  }

  Tensor apply(const Tensor& logits, const Tensor& states, const LanguageSegment& rows) override {
    return guide_.apply(logits, states, std::span(rows_).subspan(rows.begin, rows.size)).logits.log_softmax(1);
  }

 private:
  LexiconGuide guide_;
  std::vector<LexiconGuide::Progress> rows_;
};

class FusionSteps : public StepGuide {
 public:
  FusionSteps(const LanguageModel& language_model, std::optional<double> weight, std::span<const Source* const> sources,
              int64_t expected_entries)
      : language_model_(language_model), weight_(weight) {
    std::vector<Source> targets(sources.size());
    std::vector<const Source*> list;
    for (size_t i = 0; i < sources.size(); ++i) {
      targets[i].target_language = language_model.own(sources[i]->target_language);
      list.push_back(&targets[i]);
    }
    decoder_.emplace(language_model.model(), list, nullptr, memory_,
                     CachedDecoder::Options{.expected_entries = expected_entries, .is_language_model = true});
  }

  void extend(const Tokens& tokens) override { states_ = decoder_->states(tokens); }
  void keep(std::span<const int> rows) override { decoder_->keep(rows); }

  Tensor apply(const Tensor& logits, const Tensor& /*states*/, const LanguageSegment& rows) override {
    const Tensor other = language_model_.logits(states_.narrow(0, rows.begin, rows.size), rows.language);
    return weight_ ? logits.log_softmax(1).lerp_(other.log_softmax(1), *weight_) : logits.add(other).log_softmax(1);
  }

 private:
  const LanguageModel& language_model_;
  std::optional<double> weight_;
  DecoderMemory memory_;
  std::optional<CachedDecoder> decoder_;
  Tensor states_;
};

}  // namespace

std::unique_ptr<StepGuide> lexicon_guide(const Transformer& model, std::span<const Source* const> sources,
                                         const CachedDecoder& decoder) {
  return std::make_unique<LexiconSteps>(model, sources, decoder);
}

std::unique_ptr<StepGuide> fusion_guide(const LanguageModel& language_model, std::optional<double> weight,
                                        std::span<const Source* const> sources, int64_t expected_entries) {
  return std::make_unique<FusionSteps>(language_model, weight, sources, expected_entries);
}

}  // namespace gourmet
