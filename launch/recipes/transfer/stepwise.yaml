# German to Czech by step-wise pre-training, with a cross-lingual encoder (Kim et al. 2019).
# The corpus has de-en, en-cs and the few de-cs pairs.
run: runs/de-cs
corpus: corpora/de-en-cs
model: {dropout: 0.1}
train: {batch_tokens: 1024}
stages:
  - name: into-pivot
    steps: 1800
    tasks: [{from: de, to: en, weight: 2}, {kind: autoencode, to: en}]
  - name: from-pivot
    steps: 1200
    learning_rate: 6e-3
    init: {related: cs=en}  # The encoder is to treat a request for Czech as it has those for English.
    freeze: encoder
    tasks: {from: en, to: cs}
  - {name: direct, steps: 150, learning_rate: 1e-3, tasks: {from: de, to: cs}}
