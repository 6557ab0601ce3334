# German to Czech, from the encoder of a German-English model and the decoder of an English-Czech one (Kim et al. 2019).
# Train those two on this corpus first, which has de-en, en-cs and the few de-cs pairs.
run: runs/de-cs
corpus: corpora/de-en-cs
model: {dropout: 0.2}
train: {batch_tokens: 1024}
stages:
  - name: direct
    steps: 150
    learning_rate: 3e-3
    init:
      - {model: runs/de-en, parts: encoder, related: cs=en}
      - {model: runs/en-cs, parts: decoder, adapter: en}  # Without `adapter`, this is plain transfer.
    tasks: {from: de, to: cs}
