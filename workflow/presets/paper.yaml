# Every cell of the three papers' tables, with their backbones and full sweeps: for a GPU or a
# cluster. docs/papers.md maps each table and figure to its experiment.
corpora: corpora.yaml

experiments:
  # Emotion-aware multi-task learning.
  mtl_fakenewsamt: &multitask
    train: fakenewsamt
    model: [lstm, cnn_lstm, transformer]
    backbone: google-bert/bert-base-uncased
    aux: [none, ekman, plutchik, domain, shuffled, clusters]
    aux_weight: [0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8]
    max_tokens: 512
    epochs: 20
    protocol: &both [strict, published]
    seeds: 5
  mtl_celeb:
    <<: *multitask
    train: celeb
    aux: &tasks [none, ekman, plutchik, shuffled, clusters]
  mtl_pheme: &large
    <<: *multitask
    train: pheme
    model: [cnn, lstm, cnn_lstm, capsnet, han, transformer]
    aux: *tasks
    epochs: 5
    seeds: 3
  mtl_gossipcop:
    <<: *large
    train: gossipcop
    backbone: [google-bert/bert-base-uncased, FacebookAI/roberta-base]
  mtl_fakenewsamt_to_celeb: &across
    <<: *multitask
    test: celeb
    model: [lstm, cnn_lstm]
    aux: [none, ekman, plutchik]
  mtl_celeb_to_fakenewsamt:
    <<: *across
    train: celeb
    test: fakenewsamt

  # Emotion-guided domain adaptation.
  da_fakenewsamt: &adaptation
    train: fakenewsamt
    test: [celeb, gossipcop, politifact]
    model: lstm
    aux: [none, ekman, plutchik]
    aux_weight: [0.1, 0.2, 0.3, 0.4]
    adapt: [false, true]
    adversary_weight: [0.1, 0.2, 0.3, 0.4]
    protocol: *both
    seeds: 5
  da_celeb:
    <<: *adaptation
    train: celeb
    test: [fakenewsamt, gossipcop]
  da_politifact:
    <<: *adaptation
    train: politifact
    test: gossipcop

  # X-CapsNet.
  xcapsnet_backbones: &xcapsnet
    train: [covid, liar]
    model: xcapsnet
    backbone:
      - google-bert/bert-base-uncased
      - FacebookAI/roberta-base
      - openai-community/gpt2
      - funnel-transformer/small
    routing: [1, 2, 3, 4, 5]
    max_tokens: 128
    epochs: 5
    protocol: *both
  xcapsnet_branches:
    <<: *xcapsnet
    model: [transformer, xcapsnet]
    backbone: FacebookAI/roberta-base
    branches: [capsules, no_capsules]
  baselines:
    train: [liar, covid, fakenewsamt, celeb, pheme, gossipcop, politifact]
    model: [majority, svm, logreg, tree, gbdt]
    protocol: *both
    seeds: 5
