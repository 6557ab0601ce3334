# A model that copies the terms that it is given in its source (Dinu et al. 2019).
#   gourmet prepare pairs/ --out corpora/de-en
#   gourmet translate runs/de-en --to en --terms glossary.tsv
run: runs/de-en
corpus: corpora/de-en
model: {terms: append, dropout: 0.2}
train: {batch_tokens: 1024}
lexicons: de-en.tsv
stages:
  - {name: terms, steps: 1600, tasks: {kind: terms}}
