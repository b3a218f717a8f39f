"""The one trainer. Its loss is (1 - a - b) * veracity + a * adversarial + b * auxiliary."""

import math
import time
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from sklearn.metrics import f1_score
from torch import Tensor, nn

from corpusprep.detectors.estimators import TrainingData
from corpusprep.detectors.losses import margin_loss, reversal_strength, reverse_gradient
from corpusprep.detectors.network import Network
from corpusprep.features.shift import guessed_shares
from corpusprep.support.batching import Rows, shuffled_batches
from corpusprep.support.checkpoints import (
    Weights,
    load_checkpoint,
    save_checkpoint,
    trained_weights,
)
from corpusprep.support.devices import has_bfloat16

FRESH_RATE, PRETRAINED_RATE = 2e-3, 2e-5
WORDS_RATE = 4e-3  # without a backbone
PATIENCE = 2  # epochs without a better validation score
MIN_STEPS = 150  # a small corpus's epochs are too short to judge by
WARM_UP = 0.06
CHECKPOINT_SECONDS = 120.0  # a fine-tuned BERT's checkpoint has 1.7 GB


@dataclass
class Progress:
    epochs: int = 0
    best_epoch: int = 0
    one_answer: bool = False  # it gives every text the same label, so learning has yet to start
    best_score: list[float] = field(default_factory=lambda: [-math.inf])


def train(
    network: Network, data: TrainingData, seed: int, checkpoint: Path | None = None
) -> Progress:
    """Leave the network at its best epoch on validation data, resuming from `checkpoint`."""
    trainer = _Trainer(network, data)
    if epochs := data.trial and data.trial.best_epoch:
        for epoch in range(epochs):
            trainer.run_epoch(epoch, seed)
        return Progress(epochs, epochs)
    progress, best = Progress(), Weights()
    if checkpoint and checkpoint.exists():
        saved, best = load_checkpoint(checkpoint, network, trainer.optimizer)
        progress = Progress(**saved)
    saved_at = time.monotonic()
    while not trainer.finished(progress):
        trainer.run_epoch(progress.epochs, seed)
        progress.epochs += 1
        score, progress.one_answer = trainer.validate()
        if progress.epochs >= trainer.ramp and score > progress.best_score:
            progress.best_epoch, progress.best_score = progress.epochs, score
            best = trained_weights(network)
        if checkpoint and time.monotonic() - saved_at >= CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, network, trainer.optimizer, asdict(progress), best)
            saved_at = time.monotonic()
    network.load_state_dict(best, strict=False)
    return progress


class _Trainer:
    guesses: NDArray[np.float32] | None = None

    def __init__(self, network: Network, data: TrainingData) -> None:
        self.network, self.data, self.variant = network, data, network.variant
        variant, self.device = self.variant, network.device
        # A small model's step is mostly overhead, so a large corpus gets larger batches.
        small = variant.backbone_settings.pooling or not variant.backbone
        batch_size = min(max(32, len(data.train) // 32), 128) if small else 32
        self.epochs, self.batch_size = variant.epochs or 1, variant.batch_size or batch_size
        self.steps = math.ceil(len(data.train) / self.batch_size)
        # Source validation favours the weakest adversary, so no epoch counts until it is strong.
        self.ramp = math.ceil(self.epochs / 2) if variant.adapt else 0

        trained = {n: p for n, p in network.named_parameters() if p.requires_grad}
        self.pretrained = [p for n, p in trained.items() if n.startswith("embedder.model.")]
        fresh = [p for n, p in trained.items() if not n.startswith("embedder.model.")]
        rate = variant.learning_rate
        usual = FRESH_RATE if variant.backbone else WORDS_RATE
        self.rates = (
            (FRESH_RATE / 2, rate or PRETRAINED_RATE) if self.pretrained else (rate or usual, 0)
        )
        self.optimizer = torch.optim.AdamW(
            [{"params": fresh}, {"params": self.pretrained}], fused=True
        )
        # bfloat16 needs no loss scaling; older hardware trains in fp32. So does a network that
        # tunes no backbone: it is too small to gain, and cuDNN may run an LSTM in fp16.
        self.mixed = variant.fine_tunes and has_bfloat16(self.device) and self.runs_mixed()

        counts = np.bincount(data.train_labels, minlength=network.shape.classes).clip(min=1)
        weights = counts.mean() / counts if variant.class_weights else np.ones(len(counts))
        self.class_weights = torch.tensor(weights, dtype=torch.float32, device=self.device)

    def autocast(self, enabled: bool) -> torch.autocast:
        kind = "cuda" if self.device.startswith("cuda") else "cpu"
        return torch.autocast(kind, torch.bfloat16, enabled=enabled)

    @torch.no_grad()
    def runs_mixed(self) -> bool:
        """Some backbones, such as the first DeBERTa, hold constants too large for bfloat16."""
        batch = self.data.inputs.batch(self.data.train[:2], self.device)
        try:
            with self.autocast(True):
                return bool(self.network.eval()(batch).isfinite().all())
        except RuntimeError:
            return False

    def finished(self, progress: Progress) -> bool:
        stalled = progress.best_epoch and progress.epochs - progress.best_epoch >= PATIENCE
        long_enough = progress.epochs * self.steps >= MIN_STEPS and not progress.one_answer
        return progress.epochs >= self.epochs or bool(stalled and long_enough)

    def run_epoch(self, epoch: int, seed: int) -> None:
        # Seeding each epoch anew makes a resumed fit equal an unbroken one.
        rng = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(rng.integers(2**31)))
        data, lengths = self.data, self.data.inputs.lengths
        batches = shuffled_batches(lengths[data.train], self.batch_size, rng)
        others: list[Rows] = []
        self.guesses = self.guess_target() if self.variant.self_training and epoch else None
        self.network.train()
        for step, batch in enumerate(batches, epoch * self.steps):
            if len(data.unlabelled) and not others:
                drawn = shuffled_batches(lengths[data.unlabelled], self.batch_size, rng)
                others = [data.unlabelled[rows] for rows in drawn]
            self.set_rates(step / (self.epochs * self.steps))
            with self.autocast(self.mixed):
                loss = self.loss(batch, others.pop() if others else None, step)
            loss.backward()
            if self.pretrained:
                nn.utils.clip_grad_norm_(self.pretrained, 1.0)
            self.optimizer.step()
            self.optimizer.zero_grad()

    def guess_target(self) -> NDArray[np.float32]:
        """Labels for the surer half of the target, as weights (all rows, classes).

        Each class weighs its share of all guesses, or the commoner one would swallow the rest.
        """
        rows = self.data.unlabelled
        shares = self.network.probabilities(self.data.inputs, rows)
        guesses, classes = shares.argmax(axis=1), shares.shape[1]
        sureness = pd.Series(shares.max(axis=1))
        sure = sureness >= sureness.groupby(guesses).transform("median")
        labels = np.eye(classes)[guesses] * sure.to_numpy()[:, None]
        totals = len(rows) * guessed_shares(shares)
        weights = np.zeros((len(self.data.inputs.tokens), classes), np.float32)
        weights[rows] = labels / labels.sum(axis=0).clip(min=1) * totals
        return weights

    def set_rates(self, done: float) -> None:
        """Fine-tuning warms up and decays; fresh weights alone keep one rate."""
        share = min(0.1 + done / WARM_UP, 1 - done) if self.pretrained else 1.0
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * share

    def loss(self, batch: Rows, target_rows: Rows | None, step: int) -> Tensor:
        data, variant, heads = self.data, self.variant, self.network.heads
        parts = [data.train[batch]] if target_rows is None else [data.train[batch], target_rows]
        vectors = [self.network(data.inputs.batch(rows, self.device)) for rows in parts]
        labels = torch.from_numpy(data.train_labels[batch]).to(self.device)
        logits = heads["label"](vectors[0])
        if variant.entry.x_capsnet:
            costs = margin_loss(logits, labels)
        else:
            costs = nn.functional.cross_entropy(logits, labels, reduction="none")
        a, b = variant.adversary_weight or 0.0, variant.aux_weight or 0.0
        loss = (1 - a - b) * (costs * self.class_weights[labels]).mean()

        if data.aux is not None:
            targets = torch.from_numpy(data.aux[np.concatenate(parts)]).to(self.device)
            loss = loss + b * nn.functional.cross_entropy(heads["aux"](torch.cat(vectors)), targets)
        if self.guesses is not None:
            targets = torch.from_numpy(self.guesses[target_rows]).to(self.device)
            cost = nn.functional.cross_entropy(heads["label"](vectors[1]), targets)
            loss = loss + (1 - a - b) * cost
        if variant.adapt:
            strength = reversal_strength(step / (self.ramp * self.steps))
            for rows, part in zip(parts, vectors, strict=True):
                loss = loss + a * self.corpus_loss(rows, reverse_gradient(part, strength))
        return loss

    def corpus_loss(self, rows: Rows, vectors: Tensor) -> Tensor:
        """The adversary's cross-entropy, in which each corpus weighs the same whatever its size."""
        corpora = torch.from_numpy(np.asarray(self.data.corpora)[rows]).to(self.device)
        logits = self.network.heads["corpus"](vectors)
        costs = nn.functional.cross_entropy(logits, corpora, reduction="none")
        return (costs * self.corpus_weights[corpora]).mean() / len(self.corpus_weights)

    @cached_property
    def corpus_weights(self) -> Tensor:
        """The sources share one batch, and the target has its own."""
        design, sources = self.variant.design, np.asarray(self.data.corpora)[self.data.train]
        weights = len(sources) / np.bincount(sources, minlength=len(design.sources)).clip(min=1)
        weights = np.append(weights, 1) if design.target else weights
        return torch.tensor(weights, dtype=torch.float32, device=self.device)

    def validate(self) -> tuple[list[float], bool]:
        """Macro-F1 with the log-likelihood to break its ties; and whether all guesses are equal."""
        labels = self.data.valid_labels
        with self.autocast(self.mixed):
            shares = self.network.probabilities(self.data.inputs, self.data.valid)
        guesses = shares.argmax(axis=1)
        # A label that training never saw is -1, and always counts as missed.
        likelihoods = np.log(shares[np.arange(len(labels)), labels].clip(min=1e-9))[labels >= 0]
        score = [float(f1_score(labels, guesses, average="macro")), float(likelihoods.sum())]
        return score, len(set(guesses)) == 1
