"""Every `model`, as its featurizers and its estimator. Nothing else asks for a model's name.

An entry only names its parts, so that a config is checked without importing torch.
"""

import pkgutil
from dataclasses import dataclass, field, replace
from typing import Any

from corpusprep.detectors import encoders
from corpusprep.support.bundle import ROBERTA

MEAN, MLP, DCNN = (f"corpusprep.detectors.layers:{name}" for name in ("Mean", "Mlp", "Dcnn"))
CAPSULES = "corpusprep.detectors.encoders.capsnet:Encoder"
INDIRECT = ("statistics", "speakers")  # the featurizers that MLP reads
BASELINE_WORDS = 1_000  # what a baseline reads of a text, and by default a network on words
# All that any of them leaves in a detector's folder.
SAVED_NAMES = {"detector.json", "backbone", "tagger", "model.skops"}
SAVED_NAMES |= {"model.safetensors", "baseline.safetensors"}


@dataclass(frozen=True)
class Model:
    featurizers: tuple[str, ...]  # of detector.FEATURIZERS
    estimator: str  # of detector.ESTIMATORS

    # A network's encoders run side by side.
    encoders: tuple[str, ...] = ()
    x_capsnet: bool = False  # it has `branches`, joins them by a leaky ReLU, and takes margin loss
    by_length: tuple[str, str] | None = None  # the model that it becomes on short and on long texts

    # A baseline is a scikit-learn class, and the function of `baselines` that makes arrays of it.
    classifier: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    as_arrays: str = ""

    defaults: dict[str, Any] = field(default_factory=dict)  # of settings, where it has its own
    seed_matters: bool = True  # on the same rows, another seed gives other predictions

    @property
    def is_network(self) -> bool:
        return self.estimator == "network"

    @property
    def is_ridge(self) -> bool:
        return self.estimator == "ridge"

    @property
    def is_neural(self) -> bool:
        """It can use a GPU."""
        return self.is_network or self.is_ridge

    @property
    def has_word_vectors(self) -> bool:
        return self.is_network and "states" not in self.featurizers

    @property
    def is_baseline(self) -> bool:
        return self.estimator == "baseline"

    @property
    def is_pipeline(self) -> bool:
        return self.estimator == "pipeline"


def _baseline(classifier: str, as_arrays: str, seed_matters: bool = False, **options: Any) -> Model:
    name = f"sklearn.{classifier}"
    model = Model(("terms",), "baseline", classifier=name, options=options, as_arrays=as_arrays)
    return replace(model, seed_matters=seed_matters)


def _on_backbone(*names: str, **traits: Any) -> Model:
    featurizers = ("states", *INDIRECT) if MLP in names else ("states",)
    return Model(featurizers, "network", names, **traits)


def _on_words(name: str, featurizer: str = "words", **defaults: Any) -> Model:
    encoder = f"{encoders.__name__}.{name}:Encoder"
    defaults = {"max_tokens": BASELINE_WORDS, **defaults}
    return Model((featurizer,), "network", (encoder,), defaults=defaults)


# Each file in encoders/ is a network on word embeddings.
MODELS = {module.name: _on_words(module.name) for module in pkgutil.iter_modules(encoders.__path__)}
MODELS |= {
    "auto": Model(
        ("layer_means", "terms"),
        "ridge",
        defaults={"input": "masked", "backbone": ROBERTA, "max_tokens": None},
        seed_matters=False,
    ),
    "lstm": _on_words("lstm", readout="max"),
    # With the maximum, it learns next to nothing from a few hundred articles.
    "cnn_lstm": _on_words("cnn_lstm", readout="mean"),
    "han": _on_words("han", "sentences"),
    "transformer": _on_backbone(MEAN),
    "mlp_transformer": _on_backbone(MLP, MEAN),
    "dcnn_capsnet": _on_backbone(DCNN, CAPSULES, x_capsnet=True),
    "mlp_capsnet": _on_backbone(MLP, CAPSULES, x_capsnet=True),
    "xcapsnet": _on_backbone(
        MLP, CAPSULES, x_capsnet=True, by_length=("mlp_capsnet", "dcnn_capsnet")
    ),
    "majority": replace(_baseline("dummy:DummyClassifier", "prior"), featurizers=()),
    "svm": _baseline("svm:LinearSVC", "margins", C=0.5),
    "logreg": _baseline("linear_model:LogisticRegression", "logits", alpha=0.1, max_iter=1_000),
    "tree": _baseline(
        "tree:DecisionTreeClassifier", "tree", seed_matters=True, max_depth=30, min_samples_leaf=3
    ),
    "gbdt": _baseline(
        "ensemble:GradientBoostingClassifier",
        "boosted",
        seed_matters=True,
        n_estimators=200,
        max_depth=6,
        max_features="sqrt",
    ),
}
BLENDED = MODELS["logreg"]  # what `blend` mixes in
PIPELINE = Model(("texts",), "pipeline", defaults={"input": "raw"})


def find_model(name: str) -> Model:
    """A user's own pipeline goes by FILE.py:FUNCTION, or from Python by pipeline:CLASS."""
    return PIPELINE if ":" in name else MODELS[name]
