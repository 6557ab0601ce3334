# A dictionary as a bias on the logits (Arthur et al. 2016).
#   gourmet prepare pairs/ --out corpora/de-en
#   gourmet translate runs/de-en --to en --lexicon de-en.tsv
run: runs/de-en
corpus: corpora/de-en
model: {lexicon: bias, dropout: 0.2}
train: {batch_tokens: 1024}
lexicons: de-en.tsv
stages:
  - {name: translate, steps: 1600}
