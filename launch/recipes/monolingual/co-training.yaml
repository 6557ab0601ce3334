# Two directions with one latent vector complete each other's monolingual text (GoURMET D4.1, section 3.5).
#   gourmet prepare pairs/ --mono news.de --mono news.en --out corpora/de-en
#   gourmet translate runs/de-en --from de --to en
run: runs/de-en
corpus: corpora/de-en
model: {latent: 8, dropout: 0.15}
train: {batch_tokens: 1024}
stages:
  - {name: both-ways, steps: 1600, posterior: both}
  - name: co-training
    steps: 1200
    learning_rate: 4e-3
    posterior: both
    teacher: current
    tasks: [{kind: translate}, {kind: backtranslate, weight: 2}]
