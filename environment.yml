# micromamba create -f environment.yml, from the top of the checkout.
# Snakemake and contractions are not on conda-forge, so all but Python comes by pip.
name: corpusprep
channels: [conda-forge]
dependencies:
  - python=3.14
  - cxx-compiler
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
