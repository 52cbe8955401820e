# The source of the reported results: real HotpotQA and MuSiQue with a small backbone.
# The limits bind only on the official files or the Hub, where they keep an experiment within 90 minutes on
# two cores. Needs the environment.yml environment.
name: study
backbone: google/flan-t5-small
datasets:
  hotpotqa: {source: hotpotqa, limit: {train: 4000, validation: 200, test: 700}}
  musique: {source: musique, limit: {train: 1500, validation: 250, test: 450}}
training:
  epochs: 1
  learning_rate: 5.0e-4
  dropout: 0.0  # one epoch cannot overfit, and the validation loss is lower without it
  validations_per_epoch: 2
scoring:
  metrics: [bleu1, bleu2, bleu3, bleu4, rouge_l, meteor, bertscore]
experiments:
  - {name: plain, method: plain, dataset: hotpotqa}
  - {name: plain, method: plain, dataset: musique}
  - {name: plain_constrained, method: plain_constrained, dataset: musique, overrides: {decoding.beams: 4}}
  - {name: ruby, method: ruby, dataset: musique, overrides: {decoding.beams: 4}}
