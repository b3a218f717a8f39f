"""A bare scikit-learn script: TF-IDF of words and word pairs and an SVM, on given folds."""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC


def accuracy(corpus, folds):
    rows = folds.merge(corpus[["id", "text_norm", "label"]], on="id")
    truth, guesses = [], []
    for _, fold in rows.groupby("fold"):
        train, test = fold[fold["part"] == "train"], fold[fold["part"] == "test"]
        terms = TfidfVectorizer(
            ngram_range=(1, 2), min_df=2, max_features=100_000, sublinear_tf=True
        )
        model = make_pipeline(terms, LinearSVC(C=0.5)).fit(train["text_norm"], train["label"])
        truth += list(test["label"])
        guesses += list(model.predict(test["text_norm"]))
    return accuracy_score(truth, guesses)
