# Our strongest detectors for the papers' tasks, sized for a workstation. docs/results.md has their
# scores, and how each setting was chosen.
corpora: corpora.yaml

experiments:
  articles: &roberta
    train: [fakenewsamt, politifact]
    model: transformer
    backbone: FacebookAI/roberta-base
    layers: 6
    trainable: none
    input: masked
    max_tokens: 256
    dropout: 0.6
    blend: [0, 0.5]
    epochs: 20
    protocol: &both [strict, published]
    seeds: 5
  celeb:
    <<: *roberta
    train: celeb
    layers: 12
  # FakeNewsAMT's line breaks give its labels away, and only `published` lets a model see them.
  layout:
    <<: *roberta
    train: fakenewsamt
    input: raw
    blend: 0
    protocol: published
  gossipcop:
    <<: *roberta
    train: gossipcop
    dropout: [0, 0.6]
    blend: 0.5
    seeds: 3

  covid: &short
    <<: *roberta
    train: covid
    max_tokens: 128
    blend: 0.5
    aux: [none, ekman, shuffled]
    aux_weight: 0.2
    soft_targets: true
    seeds: 3
  liar:
    <<: *short
    train: liar
    model: mlp_transformer
    blend: 0.2
  # Words tell a known event's rumours, and mislead on a new event.
  pheme:
    <<: *short
    train: pheme
    class_weights: true
    dropout: 0
  pheme_events:
    <<: *short
    train: pheme
    class_weights: true
    blend: 0
  # This one fit takes over half an hour on a core. With a GPU, give it more seeds and layers.
  fine_tuned:
    <<: *short
    layers: 8
    trainable: 4
    dropout: 0
    aux: none
    learning_rate: 0.00006
    epochs: 3
    protocol: published
    seeds: 1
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
    seeds: 3
