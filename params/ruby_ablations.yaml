# RUBY, its control and its ablations, on the study profile's data and backbone. Choose with --experiments.
profile: study
name: ruby_ablations
decoding: {beams: 4}
reader: null
experiments:
  - {name: plain_constrained, method: plain_constrained, dataset: musique}
  - {name: ruby, method: ruby, dataset: musique}

  - {name: no_hdr, method: ruby, dataset: musique, control: ruby, overrides: {options.hdr: false}}
  - {name: no_sqag, method: ruby, dataset: musique, control: ruby, overrides: {options.sqag: false}}
  - {name: no_projection, method: ruby, dataset: musique, control: ruby, overrides: {options.projection: false}}

  # As in the paper, these two simplify the input of the model that is already trained.
  - {name: no_entity, method: ruby, dataset: musique, control: ruby, test_constraints: {entity: none}}
  - {name: concise_intent, method: ruby, dataset: musique, control: ruby, test_constraints: {concise_intent: true}}

  - {name: plain_rule_intent, method: plain_constrained, dataset: musique, overrides: {constraints.intent: rule}}
  - {name: ruby_rule_intent, method: ruby, dataset: musique, overrides: {constraints.intent: rule}}

  - {name: plain_t5, method: plain_constrained, dataset: musique, overrides: {backbone: google-t5/t5-small}}
  - {name: ruby_t5, method: ruby, dataset: musique, control: plain_t5, overrides: {backbone: google-t5/t5-small}}

  - {name: plain_constrained, method: plain_constrained, dataset: hotpotqa, trained_on: musique}
  - {name: ruby, method: ruby, dataset: hotpotqa, trained_on: musique}

  # Appendix B: train on HotpotQA, whose sub-questions come from a decomposer that learns from MuSiQue.
  - {name: plain_in_domain, method: plain_constrained, dataset: hotpotqa}
  - {name: ruby_in_domain, method: ruby, dataset: hotpotqa, extra_data: {decompositions: musique}}
