# German to English, with back-translations of English text (Sennrich et al. 2016; Graça et al. 2019).
#   gourmet prepare pairs/ --mono news.en --out corpora/de-en
#   gourmet train back-translation.yaml --pool 1
run: runs/de-en
corpus: corpora/de-en
model: {dropout: 0.15}
train: {batch_tokens: 1024}
stages:
  - {name: both-ways, steps: 1600}
  - name: back-translation
    steps: 800
    tasks: [{from: de, to: en}, {kind: backtranslate, from: de, to: en, weight: 2}]
