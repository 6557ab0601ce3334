#include "models/transformer/packed_sources.h"

#include "common/random.h"
#include "models/transformer/transformer.h"

namespace gourmet {

FramedSources::FramedSources(const Transformer& reader, std::span<const Source* const> sources) : model(reader) {
  for (const Source* source : sources) add(*source);
}

int FramedSources::add_rows(const Source& source) {
  TORCH_CHECK(source.tokens.size() <= kMostPositions);
  const Vocabulary& vocabulary = model.vocabulary();
  const size_t first = tokens.size();
  if (const Token tag = vocabulary.source_tag(source.language, source.target_language); tag != kNoToken)
    tokens.push_back(tag);
  if (model.layers().term_factor != nullptr) {
    roles.resize(tokens.size(), kNoToken);
    for (const TermRole role : source.roles) roles.push_back(static_cast<Token>(role));
  }
  tokens.insert(tokens.end(), source.tokens.begin(), source.tokens.end());
  tokens.push_back(vocabulary.end_of_sentence());
  if (model.config().source_factor()) languages.resize(tokens.size(), source.language);
  return static_cast<int>(tokens.size() - first);
}

void FramedSources::add(const Source& source, std::string_view stack) {
  sentences.push_back({add_rows(source), source.target_language, RandomKey(source.key).with(stack).bits()});
}

void FramedSources::join(const Source& source) {
  sentences.back().restart = sentences.back().length;
  sentences.back().length += add_rows(source);
}

PackedSources::PackedSources(const FramedSources& framed, Mode mode, Staging& staging, Padding padding, bool causal)
    : rows(framed.sentences, staging, padding),
      input(framed.tokens, rows, mode == Mode::training, staging),
      pattern(rows, rows, framed.model.config().heads(), framed.model.config().width(), causal, staging),
      by_language(rows, framed.model.config().width(), staging) {
  const Layers& layers = framed.model.layers();
  if (layers.source_factor != nullptr) languages.emplace(framed.languages, rows, mode == Mode::training, staging);
  if (layers.term_factor != nullptr) roles.emplace(framed.roles, rows, mode == Mode::training, staging);
}

EncoderInputs::EncoderInputs(const Transformer& model, std::span<const Source* const> sources, Mode mode,
                             Staging& staging, Padding padding)
    : model_(model), mode_(mode), first_(FramedSources(model, sources), mode, staging, padding) {
  if (!model.config().second_source()) return;
  FramedSources seconds(model);
  for (const Source* source : sources)
    seconds.add({source->second, source->target_language, source->key, source->target_language}, "second");
  second_.emplace(seconds, mode, staging);
}

std::vector<Tensor> EncoderInputs::encode(const Tensor& latent) const {
  const Layers& layers = model_.layers();
  std::vector encoded{model_.encode(first_, mode_, in_first_rows(latent, layers.latent.to_encoder, first_.rows))};
  if (second_) encoded.push_back(model_.read(layers.second_encoder, *second_, mode_));
  return encoded;
}

Tensor in_first_rows(const Tensor& vectors, const Linear& map, const Rows& rows) {
  if (!vectors.defined()) return {};
  const Tensor mapped = plain_linear(vectors, map).to(map.weight->value.scalar_type());
  const Tensor firsts = upload(std::span(rows.sentence_offsets).first(vectors.size(0)), vectors.device());
  return mapped.new_zeros({rows.count(), mapped.size(1)}).index_add(0, firsts, mapped);
}

}  // namespace gourmet
