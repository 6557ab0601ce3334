# A language model of both languages, for lm-prior.yaml, probabilistic-back-translation.yaml and `translate --lm`.
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
run: runs/lm
corpus: corpora/de-en
model: {dropout: 0.2}
train: {batch_tokens: 1024, label_smoothing: 0}
stages:
  - {name: language-model, steps: 2000, tasks: {kind: language_model}}
