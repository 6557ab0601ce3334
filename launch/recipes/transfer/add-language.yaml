# Czech, added to a trained model of English, German and French.
#   cp -r corpora/parent corpora/grown
#   gourmet prepare czech-text/ --out corpora/grown --add --new-pieces 800
run: runs/grown
corpus: corpora/grown
model: {dropout: 0.1}
train: {batch_tokens: 1024}
stages:
  - name: add-czech
    steps: 2200
    learning_rate: 3e-3
    init: {model: runs/parent}  # With `related: cs=de`, you choose the language that it starts from.
    tasks:
      - {from: cs}
      - {to: cs}
      - {from: [de, en, fr], to: [de, en, fr], weight: 3}  # Most of each step replays the old directions.
