# A dictionary's entries as more training pairs.
#   gourmet prepare pairs/ --out corpora/de-en
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.2}
train: {batch_tokens: 1024}
lexicons: de-en.tsv
stages:
  - {name: translate, steps: 1600, tasks: [{kind: translate}, {kind: lexicon, weight: 0.1}]}
