# The starter set on a laptop: no key, no GPU, no Java. For learning; never cite its scores.
name: quick
backbone: google/flan-t5-small
datasets:
  starter: {source: starter}
training:
  epochs: 3
  learning_rate: 5.0e-4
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
