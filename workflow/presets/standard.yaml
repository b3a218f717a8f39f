# Each paper's questions on a workstation, under both protocols, with three seeds.
# For one of them alone: corpusprep run --preset standard --data DIR --protocol strict
corpora: corpora.yaml

experiments:
  baselines:
    train: &all [liar, covid, fakenewsamt, celeb, pheme, gossipcop, politifact]
    model: [majority, svm, logreg, tree, gbdt]
    protocol: &both [strict, published]
  emotions_alone:
    train: *all
    model: logreg
    input: emotions

  # The first paper's single-task networks, on 1,000 words of each text.
  networks_small: &networks
    train: [fakenewsamt, celeb]
    model: [cnn, lstm, cnn_lstm]
    protocol: published
    seeds: 5
  networks_large:
    train: [pheme, gossipcop]
    model: [cnn, lstm, cnn_lstm, capsnet, han]
    epochs: 5
    protocol: published
  networks_without_twins:
    <<: *networks
    train: fakenewsamt
    protocol: strict
    seeds: 3

  # Does emotion help, and is it emotion that helps? From here on, a text's start keeps it quick.
  lstm:
    train: [pheme, covid]
    model: lstm
    aux: [none, ekman, plutchik]
    aux_weight: [0.2, 0.5]
    max_tokens: 64
    protocol: *both
  cnn:
    train: [liar, covid, fakenewsamt, celeb, pheme, politifact]
    model: cnn
    aux: [none, ekman, plutchik, shuffled, clusters]
    aux_weight: [0.2, 0.5]
    max_tokens: 128
    protocol: *both
  cnn_gossipcop:
    train: gossipcop
    model: cnn
    aux: [none, ekman, plutchik, shuffled]
    aux_weight: 0.2
    max_tokens: 128
    protocol: *both
  domains:
    train: fakenewsamt
    model: cnn
    aux: domain
    aux_weight: [0.2, 0.5]
    max_tokens: 128
    protocol: *both

  # Does adaptation help, and emotion on top of it?
  from_fakenewsamt: &transfer
    train: fakenewsamt
    test: [celeb, gossipcop, politifact]
    model: [svm, lstm]
    aux: [none, ekman, plutchik]
    aux_weight: 0.2
    adapt: [false, true]
    max_tokens: 128
    protocol: *both
  from_celeb:
    <<: *transfer
    train: celeb
    test: [fakenewsamt, gossipcop]
  from_politifact:
    <<: *transfer
    train: politifact
    test: gossipcop

  # Do capsules add anything to their backbone?
  xcapsnet:
    train: [covid, liar]
    model: [transformer, xcapsnet]
    trainable: none
    branches: [both, capsules, no_capsules]
    routing: 2
    max_tokens: 64
    epochs: 5
    protocol: *both
