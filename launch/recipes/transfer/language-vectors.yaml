# Many languages into English, with a vector for each source language (Oncevay et al. 2020). Then:
#   gourmet languages tree runs/vectors --typology wals/ --picture tree.svg
run: runs/vectors
corpus: corpora/many
model: {source_factor: true}
stages:
  - {steps: 2000, tasks: {to: en}}
