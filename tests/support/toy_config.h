#pragma once

#include "common/config.h"
#include "tests/support/toy_corpus.h"

namespace gourmet::testing {

/// A run of a very small model on the toy corpus, into `run` beside the file.
inline fs::path write_toy_config(const Scratch& scratch) {
  return scratch.write("run.yaml", fmt::format(R"(run: run
corpus: "{}"
device: cpu
precision: fp32
threads: 1
model: {{encoder_layers: 2, decoder_layers: 2, width: 32, feed_forward: 48, heads: 2, dropout: 0.1}}
train: {{batch_tokens: 120}}
validation: {{every: 0}}
log: {{every: 1}}
stages: [{{steps: 20}}]
)",
                                               toy_corpus_folder()));
}

inline Config toy_config(const std::vector<std::string>& overrides = {}) {
  const Scratch scratch;
  Config config = load_config(write_toy_config(scratch), overrides);
  resolve_defaults(config, toy_corpus().training_tokens());
  return config;
}

}  // namespace gourmet::testing
