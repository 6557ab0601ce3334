# German to Czech, with pairs that are made from the English side of de-en and en-cs pairs.
#   gourmet train pivot-synthetic.yaml --pool 1
run: runs/de-cs
corpus: corpora/de-en-cs
model: {dropout: 0.1}
train: {batch_tokens: 1024}
stages:
  - {name: multilingual, steps: 3600}
  - name: synthetic
    steps: 900
    tasks:
      - {from: de, to: cs, weight: 0.1}
      - {kind: pivot, from: de, to: cs, via: en}  # With `model: PATH`, another model translates the English.
