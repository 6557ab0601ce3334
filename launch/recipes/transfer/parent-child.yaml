# A parent of three related languages, then one of them (Serianni and Whitenack 2021).
#   gourmet prepare text/ --out corpora/chicham --hold-out 500 --strip-diacritics acu,agr,jiv
run: runs/acu-eng
corpus: corpora/chicham
model: {dropout: 0.1}
train: {batch_tokens: 1024}
validation: {every: 50, metric: bleu, sentences: 100}
stages:
  - {name: parent, steps: 5500, tasks: {from: [acu, agr, jiv], to: eng}}
  - {name: child, steps: 300, learning_rate: 1e-3, patience: 3, tasks: {from: acu, to: eng}}
