"""Generated texts and randomly initialized models, for runs with no network and no data."""

import string

import numpy as np
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModelForSequenceClassification, PreTrainedTokenizerFast

from corpusprep.detectors.estimators import TrainingData
from corpusprep.detectors.network import Network, Shape
from corpusprep.detectors.registry import MODELS
from corpusprep.detectors.variant import resolve
from corpusprep.emotion.labels import PLUTCHIK
from corpusprep.features.backbone import Subwords
from corpusprep.features.frozen import FrozenLayers
from corpusprep.features.inputs import Inputs

NETWORKS = [name for name, entry in MODELS.items() if entry.is_network and not entry.by_length]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprst" for vowel in "aeiou"]
WORDS = [first + second for first in SYLLABLES for second in SYLLABLES]
SPECIALS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]"]
TINY = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2}
SIZES = {
    "bert": {**TINY, "intermediate_size": 64, "max_position_embeddings": 128},
    "roberta": {**TINY, "intermediate_size": 64, "max_position_embeddings": 66},
    "gpt2": {**TINY, "n_positions": 64, "bos_token_id": 0, "eos_token_id": 0},
    "funnel": {"d_model": 32, "n_head": 2, "d_head": 16, "d_inner": 64, "block_sizes": [1, 1]},
    "deberta": {**TINY, "intermediate_size": 64, "pooler_hidden_size": 32},
    "longformer": {**TINY, "intermediate_size": 64, "attention_window": 8},
    "t5": {**TINY, "d_kv": 16, "d_ff": 64, "eos_token_id": 3, "decoder_start_token_id": 1},
    "xlnet": {"d_model": 32, "n_layer": 3, "n_head": 2, "d_head": 16, "d_inner": 64},
}
SHIPPED_SIZE = {
    "hidden_size": 384,
    "num_hidden_layers": 3,
    "num_attention_heads": 12,
    "intermediate_size": 1536,
    "max_position_embeddings": 512,
    "corpusprep": {"window": 64, "plain_words": True},
}


def texts(count, mean_words, seed=0):
    """Texts with a spread of lengths. The tokenizer below reads each word as one token."""
    rng = np.random.default_rng(seed)
    lengths = rng.gamma(5, mean_words / 5, count).astype(int) + 1
    words = np.array(WORDS)[rng.integers(len(WORDS), size=lengths.sum())].tolist()
    ends = np.cumsum(lengths).tolist()
    return [" ".join(words[end - n : end]) for end, n in zip(ends, lengths.tolist(), strict=True)]


def save_classifier(folder, kind="bert", labels=PLUTCHIK, independent=True, **sizes):
    """Save a classifier and its tokenizer as Hugging Face would, and return the folder's name."""
    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    vocabulary = {token: index for index, token in enumerate([*SPECIALS, *letters, *WORDS])}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    padding = {}
    if kind != "gpt2":  # which has no special tokens, and none to pad with
        template = {"single": "[CLS] $A [SEP]", "special_tokens": [("[CLS]", 2), ("[SEP]", 3)]}
        tokenizer.post_processor = processors.TemplateProcessing(**template)
        padding = {"pad_token": "[PAD]"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **padding).save_pretrained(folder)

    config = AutoConfig.for_model(
        kind,
        vocab_size=len(vocabulary),
        pad_token_id=1 if padding else None,
        id2label=dict(enumerate(labels)),
        problem_type="multi_label_classification" if independent else None,
        **{"initializer_range": 0.1, **SIZES[kind], **sizes},
    )
    torch.manual_seed(0)
    if kind == "funnel":  # its classifier lacks the decoder that gives a state for every token
        from transformers import FunnelModel

        FunnelModel(config).save_pretrained(folder)
    else:
        AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return str(folder)


def network_and_data(model, backbone, rows, device="cpu", trainable=2):
    """A separable task with every loss: the label, an auxiliary task and an adversary.

    Also returns the test rows and their labels.
    """
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=rows)
    sample = [" ".join([WORDS[y], *rng.choice(WORDS[2:60], rng.integers(4, 9))]) for y in labels]
    variant = resolve(
        {"model": model, "backbone": backbone, "trainable": trainable, "learning_rate": 2e-3}
        | {"test": "other", "adapt": True, "adversary_weight": 0.1}
        | {"aux": "ekman", "aux_weight": 0.2}
    )
    tokens, frozen = Subwords(backbone, 32)(sample), None
    if variant.backbone and trainable != "all":
        frozen = FrozenLayers(variant.backbone_settings).states(tokens, device)
    inputs = Inputs(tokens, np.zeros((rows, 1), np.float32), frozen)
    torch.manual_seed(0)
    network = Network(variant, Shape(2, words=4_000, features=1, aux_classes=2)).to(device)
    train, valid, target, test = np.split(np.arange(rows), np.array([7, 8, 10]) * rows // 12)
    corpora = np.isin(np.arange(rows), target).astype(int)
    aux = np.eye(2, dtype=np.float32)[labels]
    data = TrainingData(
        inputs, ["a", "b"], train, labels[train], valid, labels[valid], target, aux, corpora
    )
    return network, data, (test, labels[test])
