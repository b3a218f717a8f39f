"""Training the emotion tagger: `corpusprep run --preset standard --data DIR -- train_tagger`.

DIR holds the seven corpora, emotion/ and unlabelled/. models/README.md describes the method.
"""

from corpusprep.support.bundle import PLAIN_HEADLINES

TRAINING = RESULTS / "tagger_training"
LABELLED = {"labelled": "labelled.parquet"}
TEXTS = {"texts": "texts.parquet"}
CORPORA = {"watch": lambda w: [(plan.source_stamp(name), reader_code(name)) for name in plan.sources]}
TEACHERS = ("mpnet", "roberta")
UNLABELLED = plan.data / "unlabelled"
DEPTHS = (2, 3)  # of the students
# Each stage's rule name, function, settings, inputs and output.
STAGES = {
    "gather_texts": ("pool:gather_texts", CORPORA, {**LABELLED, "unlabelled": UNLABELLED}, "texts.parquet"),
    **{
        f"train_{name}_teacher": ("teacher:train_teacher", {"name": name}, LABELLED, f"{name}_teacher.safetensors")
        for name in TEACHERS
    },
    **{
        f"ask_{name}_teacher": (
            "teacher:label_texts",
            {"name": name},
            {**TEXTS, "weights": f"{name}_teacher.safetensors"},
            f"{name}_targets.safetensors",
        )
        for name in TEACHERS
    },
    **{
        f"train_student_{layers}": (
            "student:train_student",
            {"layers": layers},
            {**LABELLED, **TEXTS, **{name: f"{name}_targets.safetensors" for name in TEACHERS}},
            f"layers{layers}/student.safetensors",
        )
        for layers in DEPTHS
    },
    **{
        f"publish_tagger_{layers}": (
            "publish:publish",
            {},
            {**LABELLED, "weights": f"layers{layers}/student.safetensors"},
            f"layers{layers}/emotion.safetensors",
        )
        for layers in DEPTHS
    },
    **{
        f"score_tagger_{layers}": (
            "card:write_scores",
            CORPORA,
            {**LABELLED, "weights": f"layers{layers}/emotion.safetensors"},
            f"layers{layers}/scores.md",
        )
        for layers in DEPTHS
    },
}
DEVICE = {"device": plan.config.device, "gpus": gpus.to_claim}


def emotion_corpora(wildcards):
    paths = [*(plan.data / "emotion").rglob("*"), *UNLABELLED.glob("*"), PLAIN_HEADLINES]
    found = sorted(path for path in paths if path.is_file())
    return file_digests(found, plan.known_digests)


rule train_tagger:
    input:
        [TRAINING / f"layers{layers}" / "scores.md" for layers in DEPTHS],


rule read_emotion_corpora:
    input:
        folder=plan.data / "emotion",
        unlabelled=UNLABELLED,
    output:
        output=TRAINING / "labelled.parquet",
    log:
        LOGS / "read_emotion_corpora.log",
    benchmark:
        TIMES / "read_emotion_corpora" / "all.tsv"
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        call=call("emotion.training.sources:save_sources", watch=emotion_corpora),
        files=files("folder", "unlabelled", "output"),
    shell:
        STEP


for name, (function, settings, needs, makes) in STAGES.items():
    on_gpu = function.startswith(("teacher:", "student:"))
    corpora = {"corpora": plan.sources} if settings is CORPORA else {}

    rule:
        name:
            name
        input:
            **{key: TRAINING / file for key, file in needs.items()},
        output:
            output=TRAINING / makes,
        log:
            LOGS / f"{name}.log",
        benchmark:
            TIMES / name / "all.tsv"
        threads: 8
        resources:
            mem_mb=growing(6000),
            runtime=growing(120),
            gpu=gpus.wanted if on_gpu else 0,
        params:
            call=call(f"emotion.training.{function}", **settings),
            files=files(*needs, "output", **(DEVICE if on_gpu else {}), **corpora),
        shell:
            STEP
