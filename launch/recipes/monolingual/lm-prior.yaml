# A language model as a prior, in training only (Baziotis et al. 2020). Train language-model.yaml first.
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.2}
train: {batch_tokens: 1024}
language_model: runs/lm
stages:
  - {name: both-ways, steps: 1600}
  - {name: prior, steps: 400, learning_rate: 4e-3, tasks: {from: de, to: en, prior: 0.5}}
