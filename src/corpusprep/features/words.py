"""Words and their numbers, for the networks without a backbone."""

from collections import Counter
from dataclasses import dataclass

from corpusprep.annotation.normalize import normalize_visible
from corpusprep.curation.splits import Fold
from corpusprep.features import word_vectors
from corpusprep.features.featurizer import Featurizer, learnt
from corpusprep.features.inputs import RESERVED_WORDS, SENTENCE_END_ID, UNKNOWN_ID, Inputs
from corpusprep.features.texts import Texts, split_words

MAX_WORDS = 20_000


@dataclass
class Words(Featurizer):
    reading: str
    limit: int
    marks_sentences: bool
    # Across corpora. Or only a fit that adapts would know the target's words, and gain by that.
    takes_all_pretrained: bool = False
    vocabulary: list[str] = learnt()

    def fit(self, texts: Texts, fold: Fold) -> None:
        """A word does not enter by being seen once, so that the unknown word gets trained too."""
        words, rows = self._words(texts), [*fold.train.tolist(), *fold.unlabelled.tolist()]
        counts = Counter(word for row in rows for word in words[row])
        common = [word for word, count in counts.most_common(MAX_WORDS) if count > 1]
        pretrained = word_vectors.all_words() if self.takes_all_pretrained else []
        self.vocabulary = list(dict.fromkeys([*RESERVED_WORDS, *common, *pretrained]))

    def transform(self, texts: Texts) -> Inputs:
        ids = {word: index for index, word in enumerate(self.vocabulary)}
        tokens = [[ids.get(word, UNKNOWN_ID) for word in text] for text in self._words(texts)]
        return Inputs([row or [UNKNOWN_ID] for row in tokens], vocabulary=self.vocabulary)

    def _words(self, texts: Texts) -> list[list[str]]:
        def split() -> list[list[str]]:
            whole = self._sentences(texts) if self.marks_sentences else texts.read(self.reading)
            return split_words(whole, self.reading, self.limit)

        return texts.remember("split words", self, split)

    def _sentences(self, texts: Texts) -> list[str]:
        """Sentences are split while the text still has its punctuation."""
        from nltk.tokenize import PunktSentenceTokenizer

        split, normalized = PunktSentenceTokenizer().tokenize, self.reading == "normalized"
        marked = []
        for text in texts.read("visible" if normalized else self.reading):
            sentences = [s for line in text[: 40 * self.limit].splitlines() for s in split(line)]
            if normalized:
                sentences = list(map(normalize_visible, sentences))
            marked.append(f" {RESERVED_WORDS[SENTENCE_END_ID]} ".join(filter(None, sentences)))
        return marked
