# Breton to French, with a second encoder for Apertium's output (Sánchez-Cartagena et al. 2020).
#   gourmet prepare pairs/ --out corpora/br-fr
#   gourmet translate runs/br-fr --to fr --second-command 'apertium -u br-fr'
run: runs/br-fr
corpus: corpora/br-fr
model: {dropout: 0.3}
train: {batch_tokens: 1024}
second_sources: {from: br, to: fr, command: [apertium, -u, br-fr]}
stages:
  - {name: translate, steps: 600, tasks: {from: br, to: fr}}
