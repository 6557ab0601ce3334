# A dictionary as a memory that the decoder consults through a gate (after Feng et al. 2017).
#   gourmet prepare pairs/ --out corpora/de-en
#   gourmet translate runs/de-en --to en --lexicon de-en.tsv
run: runs/de-en
corpus: corpora/de-en
model: {lexicon: memory, dropout: 0.2}
train: {batch_tokens: 1024}
lexicons: de-en.tsv
stages:
  - {name: translate, steps: 1600}
