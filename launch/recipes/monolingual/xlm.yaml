# Masked and translation language modelling, then translation, denoising and back-translation (Conneau and Lample 2019).
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.1}
train: {batch_tokens: 1024}
stages:
  - {name: xlm, steps: 2000, tasks: [{kind: cloze, weight: 3}, {kind: cloze, pairs: true}]}
  - name: semi-supervised
    steps: 1600
    learning_rate: 4e-3
    init: {encoder_as_decoder: true}
    teacher: current
    tasks: [{kind: translate}, {kind: backtranslate, weight: 2}, {kind: autoencode, weight: 0.3}]
  - name: one-way
    steps: 800
    learning_rate: 4e-3
    tasks: [{from: de, to: en}, {kind: backtranslate, from: de, to: en, weight: 2}, {kind: autoencode, to: en, weight: 0.1}]
