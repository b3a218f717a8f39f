# Our strongest detector on the papers' tasks, beside the SVM on the same text. docs/results.md has
# the scores.
corpora: corpora.yaml

experiments:
  small: &auto
    train: [fakenewsamt, celeb, politifact]
    model: [auto, svm]
    input: masked
    protocol: [strict, published]
    seeds: 5
  large:
    <<: *auto
    train: [pheme, covid, liar, gossipcop]
    seeds: 3
  # As in the papers. They include each statement's own verdict, so `strict` has no such variant.
  liar_counts:
    <<: *auto
    train: liar
    features: [barely_true_count, false_count, half_true_count, mostly_true_count, pants_fire_count]
    protocol: published
    seeds: 3
  liar_history:
    <<: *auto
    train: liar
    features: history_true  # the speaker's record among the training rows, for every label
    protocol: strict
    seeds: 3

  from_fakenewsamt: &transfer
    <<: *auto
    train: fakenewsamt
    test: [celeb, politifact]
    adapt: [false, true]
  from_celeb:
    <<: *transfer
    train: celeb
    test: fakenewsamt
  to_gossipcop:
    <<: *transfer
    train: [fakenewsamt, celeb, politifact, fakenewsamt+celeb+politifact]
    test: gossipcop
    seeds: 3
