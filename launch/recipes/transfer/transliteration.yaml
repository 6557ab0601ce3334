# Gujarati to English, helped by Hindi in Gujarati letters (Bawden et al. 2019).
#   gourmet prepare text/ --out corpora/gu-hi --transliterate hi=Gujarati
run: runs/gu-en
corpus: corpora/gu-hi
model: {dropout: 0.1}
train: {batch_tokens: 1024}
stages:
  - {name: both, steps: 1200, tasks: {from: [gu, hi], to: en}}
  - {name: gujarati, steps: 400, tasks: {from: gu, to: en}}
