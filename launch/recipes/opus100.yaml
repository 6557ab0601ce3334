# Gourmet's choice for OPUS-100: the paper's depth and budget, with Gourmet's defaults.
#   mpirun gourmet-worker opus100.yaml run=RUN corpus=CORPUS
# docs/opus100.md says how to prepare the corpus, and what the choices rest on.
model: {preset: deep}
train: {batch_tokens: 50000, average_steps: 5000}
checkpoint: {every: 5000}
validation: {every: 5000}
stages:
  - {name: multilingual, steps: 460000}
  - {name: zero-shot, steps: 50000, tasks: [{kind: translate}, {kind: robt}]}
