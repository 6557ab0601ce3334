#include "models/transformer/parts.h"

#include <algorithm>

#include "common/errors.h"

namespace gourmet {
namespace {

bool belongs(const Parameter& parameter, const std::string& part, const Layers& layers) {
  const auto is_one_of = [&](std::initializer_list<const Parameter*> list) {
    return std::ranges::contains(list, &parameter);
  };
  if (parameter.name == part || parameter.name.starts_with(part + '.')) return true;
  if (part == "encoder") return is_one_of({layers.encoder.embedding, layers.source_factor, layers.term_factor});
  // LALT serves the target language, and only the decoder reads its result.
  if (part == "decoder") return is_one_of({layers.decoder.embedding, layers.output_bias, layers.language_maps});
  return part == "embeddings" && is_one_of({layers.encoder.embedding, layers.decoder.embedding, layers.output_bias});
}

}  // namespace

std::vector<const Parameter*> parameters_of(const Transformer& model,
                                            const google::protobuf::RepeatedPtrField<std::string>& parts) {
  std::vector<const Parameter*> all(model.parameters().all().begin(), model.parameters().all().end());
  for (const std::string& part : parts) {
    if (std::ranges::any_of(all, [&](const Parameter* p) { return belongs(*p, part, model.layers()); })) continue;
    throw UserError(
        "the model has no part '{}'; name encoder, decoder, embeddings, or the start of a parameter's name, such as "
        "encoder.0 or decoder.{}.feed_forward",
        part, model.config().decoder_layers() - 1);
  }
  std::erase_if(all, [&](const Parameter* parameter) {
    return !parts.empty() && std::ranges::none_of(parts, [&](const std::string& part) {
      return belongs(*parameter, part, model.layers());
    });
  });
  return all;
}

}  // namespace gourmet
