# Zhang et al. (2020) with merged attention, LALN and LALT, at 24 layers: their model of 254M parameters.
#   mpirun gourmet-worker opus100-published-24.yaml run=RUN corpus=CORPUS
# docs/opus100.md says how to prepare the corpus, and where this departs from the paper.
model:
  preset: base
  encoder_layers: 24
  decoder_layers: 24
  norm: post
  tied_embeddings: false
  language_vocabulary: false
  merged_attention: true
  language_norm: true
  language_map: true
  depth_scaled_init: true
  dropout: 0.3
  attention_dropout: 0.2
train:
  batch_tokens: 50000
  temperature: 1
  optimizer: adamw
  language_map_rate: 1
  weight_decay: 0
  clip_norm: 0
  learning_rate: 3.5e-4    # 0.5 / sqrt(512 * 4000)
  warmup: 4000
  decay: inverse_sqrt
checkpoint: {every: 5000, keep: 5}
validation: {every: 5000}
stages:
  - {name: multilingual, steps: 500000}
  - name: zero-shot
    steps: 10000
    batch_tokens: 100000    # as many synthetic tokens again
    learning_rate: 3.1e-5   # where the first stage's rate has got to
    warmup: 0
    decay: none
    tasks: [{kind: translate}, {kind: robt, origin: target}]
