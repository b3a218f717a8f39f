"""Training the emotion tagger: `corpusprep run --preset standard --data DIR -- train_tagger`.

DIR holds the seven corpora and emotion/. models/README.md describes the method.
"""

TRAINING = RESULTS / "tagger_training"
LABELLED = {"labelled": "labelled.parquet"}
# Each stage's rule name, function, inputs and output.
STAGES = {
    "gather_texts": ("news:gather_texts", LABELLED, "texts.parquet"),
    "train_teacher": ("teacher:train_teacher", LABELLED, "teacher.safetensors"),
    "label_texts": (
        "teacher:label_texts",
        {"weights": "teacher.safetensors", "texts": "texts.parquet"},
        "targets.safetensors",
    ),
    "train_student": (
        "student:train_student",
        {**LABELLED, "texts": "texts.parquet", "targets": "targets.safetensors"},
        "student.safetensors",
    ),
    "finish_student": ("student:finish_student", {**LABELLED, "weights": "student.safetensors"}, "finished.safetensors"),
    "publish_tagger": ("publish:publish", {**LABELLED, "weights": "finished.safetensors"}, "emotion.safetensors"),
    "score_tagger": ("card:write_scores", {**LABELLED, "weights": "emotion.safetensors"}, "scores.md"),
}
ON_GPU = ("train_teacher", "label_texts", "train_student", "finish_student")
DEVICE = {"device": plan.config.device, "gpus": gpus.to_claim}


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
        call=call("distillation.sources:save_sources"),
        files=files("folder", "output"),
    shell:
        STEP


for name, (function, needs, makes) in STAGES.items():
    corpora = {"corpora": plan.sources} if name in ("gather_texts", "score_tagger") else {}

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
            gpu=gpus.wanted if name in ON_GPU else 0,
        params:
            call=call(f"distillation.{function}", **corpora),
            files=files(*needs, "output", **(DEVICE if name in ON_GPU else {})),
        shell:
            STEP
