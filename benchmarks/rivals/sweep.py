"""A plain PyTorch loop over the first paper's LSTM and CNN: CORPUS.parquet EPOCHS PADDING ALPHA.

A padding of 0 is the longest text's length. Prints the fits' seconds and mean validation accuracy.
"""

import sys
import time
from collections import Counter
from itertools import product

import pandas as pd
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

# As corpusprep has them for a corpus of PHEME's size.
EMBEDDING, BATCH, RATE = 64, 128, 4e-3


class Model(nn.Module):
    def __init__(self, kind, words, emotions):
        super().__init__()
        self.kind, size = kind, {"lstm": 100, "cnn": 32}[kind]
        self.embedding = nn.Embedding(words, EMBEDDING, padding_idx=0)
        nn.init.normal_(self.embedding.weight[1:], std=0.1)
        lstm = kind == "lstm"
        self.encoder = (
            nn.LSTM(EMBEDDING, size, batch_first=True) if lstm else nn.Conv1d(EMBEDDING, size, 5)
        )
        self.dropout = nn.Dropout(0.2)
        self.label, self.emotion = nn.Linear(size, 2), nn.Linear(size, emotions)

    def forward(self, ids):
        states = self.embedding(ids)
        if self.kind == "lstm":
            pooled = self.encoder(states)[0].max(dim=1).values
        else:
            pooled = self.encoder(states.transpose(1, 2)).relu().max(dim=2).values
        pooled = self.dropout(pooled)
        return self.label(pooled), self.emotion(pooled)


def fit(posts, ids, kind, emotion, alpha, epochs):
    labels, emotions = (torch.tensor(pd.factorize(posts[c])[0]) for c in ("label", emotion))
    train, valid = (torch.tensor((posts["split"] == s).tolist()) for s in ("train", "valid"))
    batches = DataLoader(TensorDataset(ids[train], labels[train], emotions[train]), BATCH, True)
    model = Model(kind, int(ids.max()) + 1, int(emotions.max()) + 1)
    cost = nn.CrossEntropyLoss(ignore_index=-1)  # a text in another language has no emotion
    optimizer, best = torch.optim.Adam(model.parameters(), RATE), 0
    for _ in range(epochs):
        model.train()
        for batch, label, feeling in batches:
            said, felt = model(batch)
            optimizer.zero_grad()
            ((1 - alpha) * cost(said, label) + alpha * cost(felt, feeling)).backward()
            optimizer.step()
        with torch.no_grad():
            guesses = model.eval()(ids[valid])[0].argmax(dim=1)
        best = max(best, (guesses == labels[valid]).float().mean().item())
    return best


def main(path, epochs, padding, alpha):
    posts = pd.read_parquet(path)
    texts = posts["text_norm"].str.split()
    counts = Counter(word for text in texts[posts["split"] == "train"] for word in text)
    known = {word: i for i, word in enumerate((w for w, n in counts.items() if n > 1), 2)}
    width = int(padding) or texts.map(len).max()
    ids = torch.tensor([([known.get(w, 1) for w in text] + [0] * width)[:width] for text in texts])
    torch.manual_seed(0)
    torch.optim.Adam([torch.zeros(1)])  # the first one imports for seconds, which is start-up
    started = time.perf_counter()
    cells = product(["lstm", "cnn"], ["ekman", "plutchik"])
    accuracies = [fit(posts, ids, *cell, float(alpha), int(epochs)) for cell in cells]
    print(time.perf_counter() - started, sum(accuracies) / len(accuracies))


if __name__ == "__main__":
    main(*sys.argv[1:])
