#pragma once

#include <map>
#include <mutex>

#include "models/transformer/class_stack.h"
#include "models/transformer/transformer.h"

namespace gourmet {

/// Output weights, gathered once for many steps.
struct GatheredClasses {
  GatheredClasses(const Transformer& model, std::span<const Language> languages);

  Staging staging;
  ClassStack stack;
  Matrix weights;
};

/// Those of each language, from when they are first asked for, by any thread.
class ClassCache {
 public:
  explicit ClassCache(const Transformer& model) : model_(model) {}

  const GatheredClasses& of(Language language);
  void clear() { classes_.clear(); }

 private:
  const Transformer& model_;
  std::mutex mutex_;
  std::map<Language, GatheredClasses> classes_;
};

}  // namespace gourmet
