"""Saved results -> report.html."""

PROJECTIONS = {name: WORK / "corpora" / name / "projection.json" for name in plan.sources if TAGGER}
MISTAKES = WORK / "mistakes.json" if plan.experiments else None


rule project_embeddings:
    input:
        ASSEMBLED,
        corpus=corpus_file("{corpus}"),
    output:
        output=WORK / "corpora" / "{corpus}" / "projection.json",
    log:
        LOGS / "project_embeddings" / "{corpus}.log",
    benchmark:
        TIMES / "project_embeddings" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(2000),
        runtime=growing(20),
    params:
        call=call("report.projection:project", watch=tagger_identity),
        files=files("corpus", "output", tagger=TAGGER),
    shell:
        STEP


rule report:
    input:
        [corpus_file(name) for name in plan.sources],
        [RESULTS / "audits" / f"{name}.json" for name in plan.sources],
        list(PROJECTIONS.values()),
        [RESULTS / name for name in SCORE_TABLES if plan.experiments],
        MISTAKES or [],
    output:
        output=RESULTS / "report.html",
        exhibits=directory(RESULTS / "exhibits"),
    log:
        LOGS / "report.log",
    benchmark:
        TIMES / "report" / "all.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(4000),
        runtime=growing(20),
    params:
        call=call(
            "report.page:write_report",
            corpora=list(plan.sources),
            experiments=list(plan.experiments),
            config=plan.shown_config,
            watch=file_digests([PACKAGE / "report/papers.csv", *sorted(PACKAGE.glob("report/templates/*"))]),
        ),
        files=files("output", "exhibits", folder=RESULTS, projections=PROJECTIONS, mistakes=MISTAKES),
    shell:
        STEP
