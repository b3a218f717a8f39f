"""The share of each corpus's texts whose polarity and subjectivity are TextBlob's own."""

import numpy as np
from textblob import TextBlob

import corpusprep
from benchmarks import samples
from benchmarks.timing import print_header, print_row
from corpusprep.annotation.cleaning import clean
from corpusprep.annotation.markup import visible


def main():
    data = samples.data_argument(__doc__).parse_args().data
    print_header("Corpus", "Texts", "That differ from TextBlob", "Equal")
    for name in samples.CORPORA:
        posts = corpusprep.annotate(samples.corpus(data, name), emotion=False)
        posts = posts.dropna(subset="polarity")
        theirs = [TextBlob(clean(visible(text))).sentiment for text in posts["text"]]
        equal = (np.abs(posts[["polarity", "subjectivity"]].to_numpy() - theirs) < 1e-12).all(1)
        print_row(name, f"{len(posts):,}", (~equal).sum(), f"{equal.mean():.3%}")


if __name__ == "__main__":
    main()
