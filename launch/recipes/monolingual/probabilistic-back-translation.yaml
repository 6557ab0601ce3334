# Back-translation as variational inference (GoURMET D4.1, section 3.4). Train language-model.yaml first.
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.15}
train: {batch_tokens: 1024}
language_model: runs/lm
stages:
  - {name: both-ways, steps: 1600}
  - name: probabilistic
    steps: 800
    learning_rate: 4e-3
    kl_warmup: 400
    tasks: [{kind: translate}, {kind: probabilistic, from: de, to: en, weight: 2}]
