# The papers' headline systems, under their protocol. docs/results.md has what came of it.
corpora: corpora.yaml

experiments:
  # Does an emotion task help a fine-tuned BERT?
  bert_articles: &articles
    train: [fakenewsamt, celeb]
    model: transformer
    backbone: google-bert/bert-base-uncased
    trainable: 4
    aux: [none, ekman, plutchik, shuffled]
    learning_rate: 1.0e-4
    batch_size: 8
    epochs: 3
    protocol: published
    seeds: 5
  bert_tweets: &tweets
    <<: *articles
    train: pheme
    batch_size: 32
    seeds: 3
  # On random rows, a story's twin with the other label is often a training row. Here it never is.
  bert_twins_together:
    <<: *articles
    train: fakenewsamt
    aux: none
    protocol: strict
    seeds: 1
  # Every layer of a smaller model, in case the frozen ones hide an effect.
  minilm_articles:
    <<: *articles
    train: fakenewsamt
    backbone: &minilm sentence-transformers/all-MiniLM-L6-v2
    trainable: all
  minilm_tweets:
    <<: *tweets
    backbone: *minilm
    trainable: all

  # Do capsules help a fine-tuned RoBERTa?
  xcapsnet:
    train: [covid, liar]
    model: xcapsnet
    backbone: FacebookAI/roberta-base
    trainable: 4
    branches: [both, no_capsules]
    learning_rate: 5.0e-5
    epochs: 2
    protocol: published

  # Does the adversary help an LSTM, and emotion on top of it?
  from_fakenewsamt: &transfer
    train: fakenewsamt
    test: [celeb, gossipcop, politifact]
    model: lstm
    aux: [none, ekman, plutchik]
    adapt: [false, true]
    protocol: published
    seeds: 5
  from_celeb:
    <<: *transfer
    train: celeb
    test: [fakenewsamt, gossipcop]
  from_politifact:
    <<: *transfer
    train: politifact
    test: gossipcop
