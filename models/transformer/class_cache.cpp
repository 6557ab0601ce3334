#include "models/transformer/class_cache.h"

namespace gourmet {

GatheredClasses::GatheredClasses(const Transformer& model, std::span<const Language> languages)
    : staging(model.device(), Layout::plain), stack(model.output(), languages, staging) {
  weights.value = staging.run([&] { return std::vector{stack.gather()}; })[0];
  if (!model.parameters().compute().quantized) return;
  weights.quantize();
  weights.value.reset();
}

const GatheredClasses& ClassCache::of(Language language) {
  const std::scoped_lock lock(mutex_);
  return classes_.try_emplace(language, model_, std::span(&language, 1)).first->second;
}

}  // namespace gourmet
