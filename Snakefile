"""corpusprep's workflow. Without --configfile it runs the demo in config.yaml."""


include: "workflow/rules/common.smk"


rule all:
    input:
        [RESULTS / "corpora" / f"{corpus}.parquet" for corpus in plan.sources],
        [RESULTS / "audits" / f"{corpus}.json" for corpus in plan.sources],
        [RESULTS / "exports" / corpus for corpus in plan.exported],
        [RESULTS / "models" / experiment for experiment in plan.experiments],
        [RESULTS / folder / f"{name}.parquet" for folder in ROW_TABLES for name in plan.experiments],
        [RESULTS / name for name in SCORE_TABLES if plan.experiments],
        [RESULTS / "best"] if plan.experiments else [],
        RESULTS / "exhibits",
        ASSEMBLED,
        RESULTS / "report.html",


include: "workflow/rules/annotate.smk"
include: "workflow/rules/experiments.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/tagger.smk"
