# Our strongest detectors for the papers' tasks, sized for a workstation. docs/results.md has their
# scores, and how each setting was chosen.
corpora: corpora.yaml

experiments:
  articles: &roberta
    train: [fakenewsamt, celeb, politifact]
    model: transformer
    backbone: FacebookAI/roberta-base
    layers: 6
    trainable: none
    input: masked
    max_tokens: 256
    blend: [0, 0.5]
    epochs: 20
    protocol: &both [strict, published]
    seeds: 5
  # FakeNewsAMT's line breaks give its labels away, and only `published` lets a model see them.
  layout:
    <<: *roberta
    train: fakenewsamt
    input: raw
    blend: 0
    protocol: published
  covid: &short
    <<: *roberta
    train: covid
    max_tokens: 128
    blend: 0.5
    aux: [none, ekman, shuffled]
    aux_weight: 0.2
    soft_targets: true
    seeds: 3
  pheme:
    <<: *short
    train: pheme
    class_weights: true
  liar:
    <<: *short
    train: liar
    model: mlp_transformer
    blend: 0.2
    learning_rate: 0.0005
  gossipcop:
    <<: *short
    train: gossipcop
    max_tokens: 80
    aux: none
    blend: [0.5, 0.7]
  # What punctuation and links' places give a linear model, beside `standard`'s on normalized text.
  linear:
    train: [liar, covid, fakenewsamt, celeb, pheme, gossipcop, politifact]
    model: svm
    input: masked
    protocol: *both

  from_fakenewsamt: &transfer
    <<: *roberta
    train: fakenewsamt
    test: [celeb, politifact]
    blend: 0
    class_weights: true
    adapt: [false, true]
    self_training: true
    aux: [none, ekman]
    aux_weight: 0.2
    epochs: 10
  from_celeb:
    <<: *transfer
    train: celeb
    test: fakenewsamt
  to_gossipcop:
    <<: *transfer
    train: [fakenewsamt, celeb, politifact]
    test: gossipcop
    max_tokens: 80
    seeds: 3
