"""Rows about one story, found without labels: communities in the graph of nearest texts."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from scipy.sparse import coo_matrix, csr_matrix, diags

from corpusprep.annotation.counts import STOP_WORDS
from corpusprep.curation.duplicates import Codes

NEIGHBOURS = 15
LEAST_COSINE = 0.2
LEAST_SHARED_WORDS = 2
# An event's community keeps nearly all its links' weight to itself, while topics run into each
# other. Among topics, only texts this close can be one story.
LEAST_INSIDE, CLOSE_COSINE = 0.8, 0.5
# Louvain cuts a large event into pieces, which a low resolution joins again. Unlike all of a
# corpus's topics, which it joins too, an event's texts have this mean cosine with each other.
COARSE_RESOLUTION, LEAST_COHESION = 0.1, 0.03
LARGEST_SHARE = 0.6
# A community with less link weight for each text than this, and less cohesion, is a loose chain.
LOOSE_WEIGHT, LOOSE_COHESION = 2.0, 0.06
# These three bound the work for each text, so that time grows with the corpus and no faster.
CHARACTERS = 2_000  # from its start
WORDS_PER_TEXT = 40  # the weightiest
TEXTS_PER_WORD = 200  # those in which it weighs most are the ones that it leads to
TEXTS_AT_A_TIME = 2_000


def story_clusters(keys: pa.ChunkedArray) -> Codes:
    """Number the texts so that those of one story share a number. Give each text once."""
    weights, count = _weigh_words(keys), len(keys)
    links = _nearest_texts(weights)
    links = links.maximum(links.T).tocoo()

    fine = _communities(links)
    inside, total = _link_weights(links, fine)
    is_loose = total < LOOSE_WEIGHT * np.bincount(fine, minlength=count)
    is_loose = (is_loose & (_cohesion(weights, fine) < LOOSE_COHESION))[fine]
    stories = np.where((inside >= LEAST_INSIDE * total)[fine] & ~is_loose, fine, -1)

    rest = (stories < 0) & ~is_loose
    coarse = _communities(_only(links, rest[links.row] & rest[links.col]), COARSE_RESOLUTION)
    is_event = _stand_apart(links, coarse) & (_cohesion(weights, coarse) >= LEAST_COHESION)
    stories = np.where(rest & is_event[coarse], count + coarse, stories)

    if inside.sum() >= LEAST_INSIDE * total.sum():  # a corpus of events, some of which overlap
        stories = np.where((stories < 0) & ~is_loose, fine, stories)
    close_links = _only(links, links.data >= CLOSE_COSINE)
    close = _communities(close_links)
    last = np.where(_stand_apart(close_links, close)[close], close, count + np.arange(count))
    return np.where(stories < 0, 2 * count + last, stories)


def _communities(links: coo_matrix, resolution: float = 1.0) -> Codes:
    from sknetwork.clustering import Louvain

    if not links.nnz:
        return np.arange(links.shape[0])
    louvain = Louvain(resolution, "newman", return_probs=False, return_aggregate=False)
    return np.asarray(louvain.fit_predict(links.tocsr()), np.int64)


def _only(links: coo_matrix, wanted: NDArray[np.bool_]) -> coo_matrix:
    return coo_matrix((links.data[wanted], (links.row[wanted], links.col[wanted])), links.shape)


def _link_weights(links: coo_matrix, communities: Codes) -> tuple[np.ndarray, np.ndarray]:
    """For each community: the weight of its links that stay inside it, and of all its links."""
    own, count = communities[links.row], len(communities)
    inside = links.data * (own == communities[links.col])
    return np.bincount(own, inside, count), np.bincount(own, links.data, count)


def _stand_apart(links: coo_matrix, communities: Codes) -> NDArray[np.bool_]:
    inside, total = _link_weights(links, communities)
    sizes = np.bincount(communities, minlength=len(communities))
    return (inside >= LEAST_INSIDE * total) & (sizes <= LARGEST_SHARE * len(communities))


def _cohesion(weights: csr_matrix, communities: Codes) -> np.ndarray:
    """For each community, the mean cosine of its pairs of texts."""
    count = len(communities)
    members = csr_matrix((np.ones(count), (communities, np.arange(count))), (count, count))
    squares = np.asarray((members @ weights).power(2).sum(axis=1)).ravel()
    sizes = np.bincount(communities, minlength=count)
    return (squares - sizes) / (sizes * (sizes - 1)).clip(min=1)


def _weigh_words(keys: pa.ChunkedArray) -> csr_matrix:
    """TF-IDF without stop words, shaped (texts, words), with rows of length one."""
    heads = pc.utf8_slice_codeunits(keys, 0, CHARACTERS)
    lists = pc.ascii_split_whitespace(heads).combine_chunks()
    words = lists.values.dictionary_encode()
    codes, rows = words.indices.to_numpy(), lists.value_parent_indices().to_numpy()
    telling = ~np.asarray(pc.is_in(words.dictionary, pa.array(["", *STOP_WORDS])), bool)[codes]
    places, shape = (rows[telling], codes[telling]), (len(keys), len(words.dictionary))
    weights = csr_matrix((np.ones(telling.sum(), np.float32), places), shape)
    spread = np.bincount(weights.indices, minlength=shape[1])
    idf = 1 + np.log((1 + shape[0]) / (1 + spread), dtype=np.float32)
    weights.data = (1 + np.log(weights.data)) * idf[weights.indices]
    lengths = np.sqrt(np.asarray(weights.power(2).sum(axis=1)).ravel())
    return csr_matrix(diags(1 / lengths.clip(min=1)) @ weights)


def _nearest_texts(weights: csr_matrix) -> csr_matrix:
    """Shape (texts, texts): the cosine of each text with its nearest ones."""
    queries = _largest(weights, WORDS_PER_TEXT)
    index = _largest(queries.T.tocsr(), TEXTS_PER_WORD)
    count, links = weights.shape[0], []
    for start in range(0, count, TEXTS_AT_A_TIME):
        rough = queries[start : start + TEXTS_AT_A_TIME] @ index  # no more than the cosines
        rough.data[rough.data < LEAST_COSINE / 3] = 0
        rough.eliminate_zeros()
        texts, others = _largest(rough, 2 * NEIGHBOURS).nonzero()
        texts = texts + start
        products = weights[texts].multiply(weights[others]).tocsr()
        cosines = np.asarray(products.sum(axis=1)).ravel()
        near = (cosines >= LEAST_COSINE) & (np.diff(products.indptr) >= LEAST_SHARED_WORDS)
        near &= texts != others
        links.append((cosines[near], texts[near], others[near]))
    cosines, texts, others = map(np.concatenate, zip(*links, strict=True))
    return _largest(csr_matrix((cosines, (texts, others)), (count, count)), NEIGHBOURS)


def _largest(matrix: csr_matrix, count: int) -> csr_matrix:
    """Keep each row's `count` largest values, which all lie between 0 and 1."""
    rows: NDArray[np.int64] = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    order = np.argsort(2 * rows - matrix.data.astype(float), kind="stable")
    kept = order[np.arange(len(order)) - matrix.indptr[rows] < count]
    return csr_matrix((matrix.data[kept], (rows[kept], matrix.indices[kept])), matrix.shape)
