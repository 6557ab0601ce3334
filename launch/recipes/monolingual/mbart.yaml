# Denoising of both languages' text, then German to English (Liu et al. 2020).
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.15}
train: {batch_tokens: 1024}
stages:
  - {name: denoise, steps: 2000, tasks: {kind: autoencode, spans: 0.35}}
  - {name: translate, steps: 800, learning_rate: 4e-3, tasks: {from: de, to: en}}
