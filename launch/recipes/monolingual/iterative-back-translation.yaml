# Rounds in both directions, each taught by the model as the round before left it; then real pairs.
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.15}
train: {batch_tokens: 1024}
stages:
  - {name: both-ways, steps: 1600}
  - {name: round-1, steps: 1200, tasks: &mixed [{kind: translate}, {kind: backtranslate, weight: 2}]}
  - {name: round-2, steps: 1200, tasks: *mixed}
  - {name: real, steps: 100, learning_rate: 5e-4}
