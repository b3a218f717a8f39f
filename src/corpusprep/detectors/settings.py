"""Every detector of the three papers is one setting of these keys."""

from dataclasses import dataclass

BASELINES = ("majority", "svm", "logreg", "tree", "gbdt")
# A neural model is a list of encoders (encoders.ENCODERS), which run side by side.
BRANCHES = {
    "cnn": ("cnn",),
    "lstm": ("lstm",),
    "cnn_lstm": ("cnn_lstm",),
    "capsnet": ("capsules",),
    "han": ("han",),
    "transformer": ("mean",),
    "mlp_transformer": ("mlp", "mean"),
    "dcnn_capsnet": ("dcnn", "capsules"),
    "mlp_capsnet": ("mlp", "capsules"),
}
X_CAPSNETS = ("dcnn_capsnet", "mlp_capsnet", "xcapsnet")
POOLING = ("transformer", "mlp_transformer")
WITH_BACKBONE = (*POOLING, *X_CAPSNETS)
WITH_FEATURES = ("mlp_transformer", "mlp_capsnet", "xcapsnet")
WITH_CAPSULES = ("capsnet", *X_CAPSNETS)
MODELS = (*BRANCHES, "xcapsnet", *BASELINES)
# Mean words per text above which `xcapsnet` is the DCNN kind: between LIAR's 18 and COVID's 27.
LONG_TEXT_WORDS = 22


@dataclass(frozen=True, kw_only=True)
class Settings:
    """None stands for a key left to its default rule, or that this model has no use for.

    docs/experiments.md explains each.
    """

    model: str = "lstm"
    backbone: str | None = None
    layers: int | None = None
    trainable: str | int | None = None
    branches: str | None = None
    routing: int | None = None
    input: str = "normalized"
    max_tokens: int = 256
    aux: str = "none"
    aux_weight: float | None = None
    soft_targets: bool = False
    adapt: bool = False
    adversary_weight: float | None = None
    self_training: bool = False
    class_weights: bool = False
    dropout: float | None = None
    blend: float | None = None
    epochs: int | None = 10
    batch_size: int | None = None
    learning_rate: float | None = None

    @property
    def encoders(self) -> tuple[str, ...]:
        names = BRANCHES.get(self.model, ())
        keep = {"capsules": names[-1:], "no_capsules": names[:-1]}
        return keep.get(self.branches or "both", names)

    @property
    def pooled(self) -> bool:
        """Only the mean of a frozen backbone's states is read, so that is all there is to keep."""
        return self.model in POOLING and self.trainable == "none"
