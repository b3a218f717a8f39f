"""The usual script for text features: IN.csv OUT.parquet."""

import re
import sys

import contractions
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from textblob import TextBlob

UNWANTED = re.compile(r"https?://\S+|[^\w\s]|\b\d+\b")


def features(text):
    plain = contractions.fix(text.replace("İ", "I").lower())  # it fails on a dotted capital I
    words = UNWANTED.sub(" ", plain).split()
    polarity, subjectivity = TextBlob(plain).sentiment
    return {
        "text_norm": " ".join(words),
        "n_words": len(words),
        "n_unique_words": len(set(words)),
        "n_letters": sum(map(len, words)),
        "n_stopwords": sum(word in ENGLISH_STOP_WORDS for word in words),
        "polarity": polarity,
        "subjectivity": subjectivity,
    }


def annotated(path):
    posts = pd.read_csv(path, keep_default_na=False)
    return posts.join(pd.DataFrame(posts["text"].map(features).tolist()))


if __name__ == "__main__":
    annotated(sys.argv[1]).to_parquet(sys.argv[2])
