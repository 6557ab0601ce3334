#include "models/transformer/packed_targets.h"

#include "common/random.h"

namespace gourmet {

void FramedTargets::add(const Tokens& target, Language language, uint64_t key, std::string_view stack) {
  const size_t first = inputs.size();
  std::ranges::copy(model.vocabulary().decoder_prefix(language), std::back_inserter(inputs));
  references.resize(inputs.size() - 1, kNoToken);
  inputs.insert(inputs.end(), target.begin(), target.end());
  references.insert(references.end(), target.begin(), target.end());
  references.push_back(model.vocabulary().end_of_sentence());
  sentences.push_back({static_cast<int>(inputs.size() - first), language, RandomKey(key).with(stack).bits()});
}

PackedTargets::PackedTargets(const FramedTargets& framed, const EncoderInputs* sources, Mode mode, Staging& staging,
                             Padding padding, bool causal)
    : model_(framed.model),
      mode_(mode),
      rows_(framed.sentences, staging, padding),
      input_(framed.inputs, rows_, mode == Mode::training, staging),
      history_(rows_, rows_, model_.config().heads(), model_.config().width(), causal, staging) {
  TORCH_INTERNAL_ASSERT(mode == Mode::inference || languages_of(rows_.segments).size() == rows_.segments.size());
  for (int encoder = 0; sources != nullptr && encoder < sources->count(); ++encoder)
    sources_.emplace_back(rows_, sources->rows(encoder), model_.config().heads(), model_.config().width(), false,
                          staging);
}

Tensor PackedTargets::decode(std::span<const Tensor> encoded, const Tensor& extra) {
  encoded_ = encoded;
  return model_.decode(input_, rows_, *this, mode_, extra);
}

Tensor PackedTargets::attend_to_history(int /*layer*/, const Tensor& projections, Dropout dropout) {
  return self_attention(projections, history_, dropout);
}

Tensor PackedTargets::mean_of_history(int /*layer*/, const Tensor& values) { return running_mean(values, rows_); }

Tensor PackedTargets::attend_to_source(int encoder, int layer, const Tensor& queries, Dropout dropout) {
  const AttentionPattern& pattern = sources_[encoder];
  return cross_attention(queries, model_.source_keys_values(encoder, layer, encoded_[encoder], pattern.keys), pattern,
                         dropout);
}

}  // namespace gourmet
