# DPKG's appendix C. The prompted rows need an endpoint: --set llm.base_url=URL --set llm.model=NAME.
profile: study
name: llm_baselines
reader: null
experiments:
  - {name: zero_shot, method: prompted, dataset: hotpotqa}
  - {name: one_shot, method: prompted, dataset: hotpotqa, overrides: {options.shots: 1}}
  - name: zero_shot_keywords
    method: prompted_keywords
    dataset: hotpotqa
    control: zero_shot
    overrides: {constraints.gold_keywords: true}
  - name: one_shot_keywords
    method: prompted_keywords
    dataset: hotpotqa
    control: one_shot
    overrides: {constraints.gold_keywords: true, options.shots: 1}
  - {name: lora, method: lora, dataset: hotpotqa, overrides: &small {backbone: HuggingFaceTB/SmolLM2-135M-Instruct}}
  - {name: lora_constrained, method: lora_constrained, dataset: musique, overrides: *small}
