"""The corpus's columns -> fits -> predictions and models -> scores -> each task's best detector."""

FITS = WORK / "experiments" / "{experiment}"


def job_identity(job):
    """The weights and the code that its variants name, and no import leads to."""
    code = {name for sweep in job.sweeps for name in sweep.variant.code}
    models = [model_identity(plan, model) for model in job.pretrained]
    if any(sweep.variant.entry.has_word_vectors for sweep in job.sweeps):
        models.append(file_digest(word_vectors.PATH))
    return [source_digest(*sorted(code)), *models]


def fit_cache(wildcards):
    return WORK / "experiments" / wildcards.experiment / "fits"


for kind in ("baselines", "detectors"):

    def job(wildcards, kind=kind):
        return plan.jobs[wildcards.experiment][f"{kind}/{wildcards.job}"]

    rule:
        name:
            f"fit_{kind}"
        input:
            lambda w, job=job: plan.job_files(job(w)),
            lambda w, job=job: ASSEMBLED if job(w).reads_emotions else [],
        output:
            output=FITS / kind / "{job}.json",
        log:
            LOGS / f"fit_{kind}" / "{experiment}" / "{job}.log",
        benchmark:
            TIMES / f"fit_{kind}" / "{experiment}" / "{job}.tsv"
        threads: lambda w, job=job: gpus.threads(w) if job(w).uses_cores else 1
        resources:
            mem_mb=growing(8000),
            runtime=growing(240),
            gpu=gpus.wanted if kind == "detectors" else 0,
        params:
            call=call(
                "experiments.fits:run_job",
                sweeps=lambda w, job=job: job(w).sweeps,
                steps=lambda w, job=job: plan.job_steps(job(w)),
                model_seed=lambda w, job=job: job(w).model_seed,
                watch=lambda w, job=job: job_identity(job(w)),
            ),
            files=files(
                "output",
                corpora=lambda w, job=job: {name: plan.works[name] for name in job(w).corpora},
                folder=fit_cache,
                frozen=WORK / "frozen",
                tagger=lambda w, job=job: TAGGER if job(w).reads_emotions else None,
                device=plan.config.device,
                gpus=gpus.to_claim if kind == "detectors" else None,
            ),
        shell:
            STEP


rule collect:
    input:
        jobs=lambda w: [WORK / "experiments" / w.experiment / f"{name}.json" for name in plan.jobs[w.experiment]],
    output:
        predictions=RESULTS / "predictions" / "{experiment}.parquet",
        validation=RESULTS / "validation" / "{experiment}.parquet",
        folds=RESULTS / "folds" / "{experiment}.parquet",
        models=directory(RESULTS / "models" / "{experiment}"),
        fits=FITS / "fits.json",
    log:
        LOGS / "collect" / "{experiment}.log",
    benchmark:
        TIMES / "collect" / "{experiment}.tsv"
    localrule: True
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        call=call("experiments.collect:collect", experiment=lambda w: w.experiment),
        files=files(
            "jobs",
            "predictions",
            "validation",
            "folds",
            "models",
            "fits",
            folder=fit_cache,
        ),
    shell:
        STEP


rule score:
    input:
        predictions=[RESULTS / "predictions" / f"{name}.parquet" for name in plan.experiments],
        fit_lists=[WORK / "experiments" / name / "fits.json" for name in plan.experiments],
    output:
        [RESULTS / name for name in SCORE_TABLES],
    log:
        LOGS / "score.log",
    benchmark:
        TIMES / "score" / "all.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        call=call("experiments.metrics:write_metrics", positives=plan.positives),
        files=files("predictions", "fit_lists", folder=RESULTS),
    shell:
        STEP


rule refit_best:
    input:
        RESULTS / "best.csv",
        [RESULTS / "models" / name for name in plan.experiments],
        plan.job_files(plan.all_fits),
        ASSEMBLED if plan.all_fits.reads_emotions else [],
    output:
        output=directory(RESULTS / "best"),
        mistakes=WORK / "mistakes.json",
    log:
        LOGS / "refit_best.log",
    benchmark:
        TIMES / "refit_best" / "all.tsv"
    threads: gpus.threads if plan.all_fits.uses_cores else 1
    resources:
        mem_mb=growing(8000),
        runtime=growing(240),
        gpu=gpus.wanted if plan.all_fits.is_neural else 0,
    params:
        call=call("experiments.winners:refit_winners", steps=plan.job_steps(plan.all_fits)),
        files=files(
            "output",
            "mistakes",
            corpora=plan.works,
            sweeps=plan.sweeps_file,
            results=RESULTS,
            cache=WORK / "best",
            frozen=WORK / "frozen",
            device=plan.config.device,
            tagger=TAGGER if plan.all_fits.reads_emotions else None,
            gpus=gpus.to_claim if plan.all_fits.is_neural else None,
        ),
    shell:
        STEP
