# The demo: `make run`. Its corpora are model-written fiction, so its scores mean nothing.
# `corpusprep init posts.csv -o posts.yaml` writes a config for a file of your own.
corpora:
  statements: {path: workflow/demo/statements.csv, export: true}
  articles: {path: workflow/demo/articles.csv, text: [title, body]}

experiments:
  multitask:
    train: statements
    model: lstm
    aux: [none, ekman, plutchik, shuffled]
    aux_weight: [0.2, 0.5]
    folds: 2
    seeds: 2
    epochs: 8
  families:
    train: statements
    model: [auto, majority, svm, logreg, tree, gbdt, cnn, cnn_lstm, capsnet, han, transformer,
            mlp_transformer, xcapsnet]
    backbone: sentence-transformers/all-MiniLM-L6-v2  # auto's own is a larger download
    trainable: none
    folds: 2
    seeds: 1
    epochs: 8
  emotions_alone: {train: statements, model: logreg, input: emotions, folds: 2, seeds: 1}
  transfer:
    train: statements
    test: articles
    model: [svm, lstm]
    aux: [none, ekman]
    adapt: [false, true]
    seeds: 1
    epochs: 6
  long_texts:
    train: articles
    model: xcapsnet
    trainable: none
    branches: [both, no_capsules]
    folds: 2
    seeds: 1
    epochs: 8
