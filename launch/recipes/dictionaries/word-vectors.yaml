# Embeddings that start from cross-lingual word vectors.
#   gourmet prepare pairs/ --out corpora/de-en
#   gourmet embeddings train news.de news.en --out de.vec en.vec
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.2}
train: {batch_tokens: 1024}
stages:
  - {name: translate, steps: 1600, init: {vectors: [de.vec, en.vec]}}
