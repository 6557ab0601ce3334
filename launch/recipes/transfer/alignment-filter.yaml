# German to English, without the tenth of the pairs that align worst (Serianni and Whitenack 2021).
#   gourmet prepare text/ --out corpora/filtered --drop-misaligned 0.1
run: runs/de-en
corpus: corpora/filtered
train: {batch_tokens: 1024}
stages:
  - {steps: 800, tasks: {from: de, to: en}}
