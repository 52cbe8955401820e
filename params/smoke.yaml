# Every notebook and every stage with tiny random models and no download. Its questions are noise.
name: smoke
backbone: tiny-random-t5
source_tokens: 256
datasets:
  starter: {source: starter, limit: {train: 16, validation: 4, test: 8}}
training:
  epochs: 2
  learning_rate: 1.0e-2
decoding:
  max_tokens: 12
scoring:
  metrics: [bleu1, bleu4, rouge_l]
  resamples: 100
experiments:
  - {name: plain, method: plain, dataset: starter}
  - {name: plain_bart, method: plain, dataset: starter, overrides: {backbone: tiny-random-bart, decoding: {beams: 2}}}
  - {name: plain_constrained, method: plain_constrained, dataset: starter, overrides: {source_tokens: 1024}}
  - {name: ruby, method: ruby, dataset: starter, overrides: {source_tokens: 1024}}
