"""The settings that depend on the corpus or the device, and that a variant leaves open."""

import math
from dataclasses import replace

import numpy as np

from corpusprep.curation.splits import Fold
from corpusprep.detectors.variant import Variant, short_name
from corpusprep.features.texts import Texts
from corpusprep.support import pretrained
from corpusprep.support.devices import core_count
from corpusprep.support.errors import InputError, say

# Mean words per text above which a corpus is long: between LIAR's 18 and COVID's 27.
LONG_TEXT_WORDS = 22
# The share of the backbone's layers and the tokens of each text, from the best to the cheapest.
SIZES = ((1, 512), (1, 256), (2 / 3, 256), (2 / 3, 128), (1 / 2, 128), (1 / 3, 128), (1 / 4, 128))
CHARACTERS_PER_TOKEN = 4
# Work is counted in passes of one token through one layer of roberta-base's width.
WIDTH = 768
CPU_WORK, GPU_WORK = 50e6, 5e9  # the most that one corpus may take
WORK_PER_CORE_SECOND = 28e3  # in int8, on a processor with VNNI
MAX_STATES = 500e6  # numbers for one corpus; a fit holds each in about eight bytes


def settle(variant: Variant, texts: Texts, fold: Fold) -> Variant:
    """It looks at no label, so every fold and seed can share the backbone's states."""
    if variant.entry.by_length:
        short, long = variant.entry.by_length
        is_long = texts.docs["n_words"].iloc[fold.train].mean() > LONG_TEXT_WORDS
        variant = replace(variant, model=long if is_long else short)
    if variant.backbone and variant.trainable != "all":
        variant = replace(variant, int8=runs_in_int8(variant.backbone, texts.device, variant.int8))
    if variant.entry.is_ridge:
        key = variant.backbone, variant.layers, variant.max_tokens, variant.int8
        layers, tokens = texts.remember("size", key, lambda: _choose_size(variant, texts))
        variant = replace(variant, layers=layers, max_tokens=tokens)
    return variant


def runs_in_int8(backbone: str, device: str, wanted: bool | None = None) -> bool:
    from corpusprep.features.quantized import can_quantize

    if wanted and not can_quantize(backbone):
        raise InputError(
            f"{backbone} cannot run in int8, which is for the BERT and RoBERTa kinds. "
            "Leave `int8` out."
        )
    return (device == "cpu" and can_quantize(backbone)) if wanted is None else wanted


def _choose_size(variant: Variant, texts: Texts) -> tuple[int | None, int]:
    """Return the layers (None for all) and the tokens of the first size that each corpus allows."""
    config = pretrained.load_config(variant.backbone or "")
    depth, width = config.num_hidden_layers, config.hidden_size
    lengths = texts.docs["text"].str.len() / CHARACTERS_PER_TOKEN + 2
    on_cpu = texts.device == "cpu" or variant.int8
    for share, most_tokens in SIZES:
        layers = variant.layers or math.ceil(share * depth)
        tokens = variant.max_tokens or most_tokens
        corpora = lengths.clip(upper=tokens).groupby(texts.docs["corpus"])
        work = corpora.sum().to_numpy() * layers * (width / WIDTH) ** 2
        fits_memory = corpora.size().max() * layers * width <= MAX_STATES
        if fits_memory and work.max() <= (CPU_WORK if on_cpu else GPU_WORK):
            break
    where = f"on {texts.device}"
    if on_cpu:
        minutes = np.ceil(work.sum() / WORK_PER_CORE_SECOND / core_count() / 60)
        where = f"in about {minutes:.0f} min on these cores, unless they are cached"
    say(
        f"auto on {variant.task_name}: {layers} of {short_name(variant.backbone or '')}'s {depth} "
        f"layers read up to {tokens} tokens of {len(lengths):,} texts {where}."
    )
    return None if layers == depth else layers, tokens
