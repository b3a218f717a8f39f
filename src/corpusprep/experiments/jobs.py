"""Which fits share a job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from corpusprep.detectors.variant import Variant, short_name
from corpusprep.experiments.variants import Sweep

MAX_VARIANTS = 32  # keeps a job's command line short
MANY_FITS = 10  # a sweep this long is worth a job of its own


@dataclass(frozen=True)
class Job:
    sweeps: Sequence[Sweep]
    model_seed: int  # the seed whose first fold keeps its weights

    @property
    def corpora(self) -> list[str]:
        return list(dict.fromkeys(n for sweep in self.sweeps for n in sweep.variant.design.corpora))

    @property
    def is_neural(self) -> bool:
        return any(sweep.variant.entry.is_neural for sweep in self.sweeps)

    @property
    def uses_cores(self) -> bool:
        """Small models run fastest as one single-threaded job per core."""
        return any(s.variant.fine_tunes or s.variant.entry.is_ridge for s in self.sweeps)

    @property
    def reads_emotions(self) -> bool:
        return any(sweep.variant.reads_emotions for sweep in self.sweeps)

    @property
    def pretrained(self) -> list[str]:
        return sorted({model for sweep in self.sweeps for model in sweep.variant.pretrained})


def group_jobs(sweeps: Sequence[Sweep]) -> dict[str, Job]:
    """Starting a job takes seconds, so small fits share one. Fine-tuning gets one for each seed."""
    jobs: dict[str, Job] = {}
    shared: dict[str, list[Sweep]] = {}
    for sweep in sweeps:
        if sweep.variant.fine_tunes:
            for seed in sweep.seeds:
                alone = Job([replace(sweep, seeds=(seed,))], sweep.seeds[0])
                jobs[f"detectors/{sweep.variant.name}-seed{seed}"] = alone
        elif len(sweep.tuned) > 1 and len(sweep.tuned) * len(sweep.seeds) >= MANY_FITS:
            jobs[f"detectors/{sweep.variant.name}"] = Job([sweep], sweep.seeds[0])
        else:
            shared.setdefault(_shared_name(sweep.variant), []).append(sweep)
    for name, members in shared.items():
        for part, start in enumerate(range(0, len(members), MAX_VARIANTS)):
            job = Job(members[start : start + MAX_VARIANTS], members[0].seeds[0])
            jobs[f"{name}-{part + 1}" if part else name] = job
    return jobs


def _shared_name(variant: Variant) -> str:
    network = variant.entry.is_neural
    model = short_name(variant.backbone or variant.model) if network else ""
    if variant.entry.is_ridge:  # apart, since it can use more cores than a network
        model = variant.model
    if variant.entry.is_pipeline:  # apart, so that an edit to a user's file reruns no job of ours
        model = "pipelines"
    steps = [step.name for step in variant.steps()]
    extras = [step for step in steps if step in ("counts", "emotions")]
    name = "-".join(filter(None, [variant.task_name, model, *extras, variant.protocol]))
    return f"{'detectors' if network else 'baselines'}/{name}"
