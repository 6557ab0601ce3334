# The encoder as a cloze model and the decoder as a language model, then translation (Kim 2022).
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.2}
train: {batch_tokens: 1024}
stages:
  - {name: pre-train, steps: 2000, tasks: [{kind: cloze, stack: encoder}, {kind: language_model, stack: decoder}]}
  - {name: both-ways, steps: 1600, learning_rate: 5e-3}
  - {name: one-way, steps: 400, learning_rate: 4e-3, tasks: {from: de, to: en}}
