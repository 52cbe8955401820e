# A slice of real HotpotQA and MuSiQue, from the Hub or --data-dir. Needs the environment.yml environment.
name: workshop
backbone: google/flan-t5-small
datasets:
  hotpotqa: {source: hotpotqa, limit: {train: 400, validation: 50, test: 100}}
  musique: {source: musique, limit: {train: 200, validation: 30, test: 100}}
training:
  epochs: 1
  learning_rate: 5.0e-4
  dropout: 0.0  # one epoch cannot overfit, and the validation loss is lower without it
  validations_per_epoch: 2
scoring:
  metrics: [bleu1, bleu2, bleu3, bleu4, rouge_l, meteor, bertscore]
  bertscore_model: distilbert/distilroberta-base
experiments:
  - {name: plain, method: plain, dataset: hotpotqa}
  - {name: plain, method: plain, dataset: musique}
  - {name: plain_constrained, method: plain_constrained, dataset: musique}
  - {name: ruby, method: ruby, dataset: musique}
