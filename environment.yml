# conda env create -f environment.yml && conda activate mhqg
name: mhqg
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - openjdk=17  # METEOR 1.5
  - spacy
  - spacy-model-en_core_web_sm
  - click  # conda-forge's spacy imports it without requiring it
  - pip:
      - -c constraints.txt
      - -e .[dev]
