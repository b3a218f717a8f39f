# Every key that commit 3629bbc documents, and a detector of every family.
corpora: corpora.yaml
data: .
results: results
device: cpu
protocol: strict
shard_mb: 64
annotators:
  exclamations: annotators.py:exclamations
tagger:
  model: tiny
  base: sentence-transformers/all-MiniLM-L6-v2
  labels: {anticipation: anticipation}
  max_tokens: 128
  int8: true
  embeddings: false
experiments:
  families:
    train: statements
    model: [majority, svm, logreg, tree, gbdt, cnn, lstm, cnn_lstm, capsnet, han, transformer,
            mlp_transformer, dcnn_capsnet, mlp_capsnet, xcapsnet]
    backbone: tiny
    trainable: none
    folds: 2
    seeds: 1
    epochs: 3
  classes: {train: topics, model: [majority, svm, logreg, tree, gbdt], folds: 2, seeds: 1}
  emotions: {train: statements, model: [logreg, gbdt], input: emotions, folds: 2, seeds: 1}
  fine_tuned:
    {train: statements, model: transformer, backbone: tiny, trainable: [all, 1], folds: 2,
     seeds: 1, epochs: 2}
  blended:
    {train: statements, model: transformer, layers: 2, trainable: none, blend: 0.5, dropout: 0.3,
     input: masked, folds: 2, seeds: 1, epochs: 3}
  adapted:
    train: statements
    test: articles
    protocol: [strict, published]
    model: [cnn, transformer]
    backbone: tiny
    trainable: none
    adapt: true
    adversary_weight: 0.1
    self_training: true
    aux: ekman
    aux_weight: [0.2, 0.4]
    soft_targets: true
    seeds: [7]
    epochs: 2
  the_rest:
    train: statements
    model: dcnn_capsnet
    backbone: tiny
    trainable: none
    branches: capsules
    routing: 2
    max_tokens: 32
    aux: clusters
    cluster_backbone: tiny
    class_weights: true
    batch_size: 16
    learning_rate: 0.001
    folds: 2
    seeds: 1
    epochs: 2
  shipped_counts:
    {train: statements, protocol: published, model: mlp_transformer, backbone: tiny,
     trainable: none, seeds: 1, epochs: 2}
