# The starter set on a laptop: no key, no GPU, no Java. For learning; never cite its scores.
name: quick
backbone: google/flan-t5-small
datasets:
  starter: {source: starter}
training:
  epochs: 1
  batch_size: 4
  learning_rate: 5.0e-4
  dropout: 0.0
  validations_per_epoch: 3
  tokens_per_pass: 1024
decoding:
  tokens_per_pass: 8192
scoring:
  metrics: [bleu1, bleu2, bleu3, bleu4, rouge_l, bertscore]
  bertscore_model: distilbert/distilroberta-base
experiments:
  - {name: plain, method: plain, dataset: starter}
  - {name: plain_beam, method: plain, dataset: starter, overrides: {decoding: {beams: 4}}}
  - {name: untuned, method: plain, dataset: starter, overrides: {training: {epochs: 0}}}
  - {name: plain_constrained, method: plain_constrained, dataset: starter}
  - {name: ruby, method: ruby, dataset: starter}
