"""Training the emotion tagger: `corpusprep run --preset standard --data DIR -- train_tagger`.

DIR holds the seven corpora and emotion/. models/README.md describes the method.
"""

TRAINING = RESULTS / "tagger_training"
LABELLED = {"labelled": "labelled.parquet"}
TEXTS = {"texts": "texts.parquet"}
CORPORA = {"watch": lambda w: [(plan.source_stamp(name), reader_code(name)) for name in plan.sources]}
TEACHERS = ("general", "news")
# Each stage's rule name, function, settings, inputs and output.
STAGES = {
    "gather_texts": ("news:gather_texts", CORPORA, LABELLED, "texts.parquet"),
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
    "train_student": (
        "student:train_student",
        {},
        {**LABELLED, **TEXTS, "targets": "general_targets.safetensors"},
        "student.safetensors",
    ),
    "teach_news": (
        "student:teach_news",
        {},
        {**LABELLED, **TEXTS, **{n: f"{n}_targets.safetensors" for n in TEACHERS}, "weights": "student.safetensors"},
        "taught.safetensors",
    ),
    "publish_tagger": ("publish:publish", {}, {**LABELLED, "weights": "taught.safetensors"}, "emotion.safetensors"),
    "score_tagger": ("card:write_scores", CORPORA, {**LABELLED, "weights": "emotion.safetensors"}, "scores.md"),
}
DEVICE = {"device": plan.config.device, "gpus": gpus.to_claim}


def emotion_corpora(wildcards):
    found = sorted(path for path in (plan.data / "emotion").rglob("*") if path.is_file())
    return file_digests(found, plan.known_digests)


rule train_tagger:
    input:
        TRAINING / "emotion.safetensors",
        TRAINING / "scores.md",


rule read_emotion_corpora:
    input:
        folder=plan.data / "emotion",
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
        files=files("folder", "output"),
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
