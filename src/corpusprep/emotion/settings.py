"""Which tagger to use, and how."""

import json
from dataclasses import dataclass, field
from typing import Any

from corpusprep.emotion.labels import EKMAN, TAGS
from corpusprep.support import hub
from corpusprep.support.bundle import MINILM
from corpusprep.support.errors import InputError, list_choices


@dataclass(frozen=True)
class TaggerSettings:
    model: str | None = None  # None is the tagger that ships with corpusprep
    base: str = MINILM
    labels: dict[str, str] = field(default_factory=dict)
    max_tokens: int = 256
    int8: bool = True
    embeddings: bool = False

    def __post_init__(self) -> None:
        if self.max_tokens < 8:
            raise InputError(f"The tagger's max_tokens is {self.max_tokens}. Give 8 or more.")
        for name in self.labels.values():
            if name not in TAGS:
                raise InputError(f"{name!r} is not an emotion. {list_choices(name, TAGS)}")


def read_config(model: str) -> dict[str, Any]:
    path = hub.model_file(model, "config.json")
    try:
        return dict(json.loads(path.read_text("utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"The model {model} has no readable config.json ({error}). Copy the whole folder again."
        ) from error


def emotion_outputs(model: str, labels: dict[str, str]) -> dict[str, list[int]]:
    """Which of a classifier's outputs stand for each emotion. One named like it needs no map."""
    names = {int(i): name for i, name in read_config(model).get("id2label", {}).items()}
    for name in labels:
        if name not in names.values():
            raise InputError(f"{model} has no label {name!r}. {list_choices(name, names.values())}")
    outputs = {
        emotion: [i for i, name in names.items() if labels.get(name, name.lower()) == emotion]
        for emotion in TAGS
    }
    if sum(bool(outputs[emotion]) for emotion in EKMAN) < 2:
        raise InputError(
            f"The labels of {model} ({', '.join(names.values()) or 'none'}) name fewer than two of "
            "Ekman's emotions. Map them with `labels` under `tagger` in the config."
        )
    return {emotion: indices for emotion, indices in outputs.items() if indices}
