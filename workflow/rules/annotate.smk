"""Raw files -> records -> a side table for each step -> the corpus and its audit."""

CORPUS_WORK = WORK / "corpora" / "{corpus}"
STEP_NAMES = [step.name for step in plan.steps]


rule read:
    output:
        output=CORPUS_WORK / "records.parquet",
    log:
        LOGS / "read" / "{corpus}.log",
    benchmark:
        TIMES / "read" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(2000),
        runtime=growing(60),
    params:
        # The stamp stands in for `input`: a folder's time misses edits to the files within it.
        call=call("annotation.reading:save_stamped_records", stamp=lambda w: plan.source_stamp(w.corpus), watch=lambda w: reader_code(w.corpus)),
        files=files("output", source=lambda w: plan.sources[w.corpus], known=plan.known_digests),
    shell:
        STEP


def rule_name(step):
    if step.scope == "tagger":
        return f"tag_{step.name}"
    return step.name if step.is_ours else f"annotate_{re.sub(r'[^A-Za-z0-9]', '_', step.name)}"


def step_inputs(step, wildcards):
    before = [step.after] if step.after else []
    if step.scope == "corpus":
        return plan.step_files(wildcards.corpus, before)
    shards = [work(wildcards).side_table(name, int(wildcards.shard)) for name in before]
    return [work(wildcards).records, *shards, *(ASSEMBLED if step.scope == "tagger" else [])]


def step_params(step):
    function = step.function.removeprefix("corpusprep.")
    if step.scope == "corpus":
        return {"call": call(function), "files": files(work=work)}
    if step.scope == "tagger":
        where = files(work=work, tagger=TAGGER, device=plan.config.device, gpus=gpus.to_claim)
        return {"call": call(function, shard=shard, watch=tagger_identity), "files": where}
    code = lambda w: [function.rpartition(":")[2], source_digest(step.function)]
    annotate = call("annotation.annotators:annotate_shard", shard=shard, watch=code)
    return {"call": annotate, "files": files(work=work, step=step)}


for step in plan.steps:
    tags = step.scope == "tagger"

    rule:
        name:
            rule_name(step)
        input:
            lambda w, step=step: step_inputs(step, w),
        output:
            CORPUS_WORK / step.name / "{shard}.parquet",
        log:
            LOGS / rule_name(step) / "{corpus}.{shard}.log",
        benchmark:
            TIMES / rule_name(step) / "{corpus}.{shard}.tsv"
        localrule: plan.tiny and not tags
        # Tagging goes first, or one-core jobs would keep it waiting, and every multi-task fit too.
        priority: int(tags)
        threads: gpus.threads if tags else 1
        resources:
            mem_mb=growing(1500 if step.scope == "rows" else 4000),
            runtime=growing(60 if tags else 30),
            gpu=gpus.wanted if tags else 0,
        params:
            **step_params(step),
        shell:
            STEP


rule assemble_tagger:
    """Local, because it may need the network. Compute nodes read only its output."""
    output:
        output=directory(plan.tagger_folder),
    log:
        LOGS / "assemble_tagger.log",
    benchmark:
        TIMES / "assemble_tagger" / "all.tsv"
    localrule: True
    resources:
        mem_mb=500,
        runtime=10,
    params:
        call=call("emotion.assemble:assemble", watch=lambda w: [file_digest(TAGGER_WEIGHTS), MINILM_REVISION]),
        files=files("output", base=lambda w: plan.tagger.base),
    shell:
        STEP


rule join:
    input:
        lambda w: plan.step_files(w.corpus, STEP_NAMES),
    output:
        output=corpus_file("{corpus}"),
    log:
        LOGS / "join" / "{corpus}.log",
    benchmark:
        TIMES / "join" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(1500),
        runtime=growing(30),
    params:
        call=call("annotation.join:write_corpus", steps=STEP_NAMES),
        files=files("output", work=work),
    shell:
        STEP


rule audit:
    input:
        lambda w: [corpus_file(name) for name in plan.targets_of(w.corpus)],
        corpus=corpus_file("{corpus}"),
    output:
        output=RESULTS / "audits" / "{corpus}.json",
    log:
        LOGS / "audit" / "{corpus}.log",
    benchmark:
        TIMES / "audit" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        call=call("curation.audit:write_audit"),
        files=files(
            "corpus",
            "output",
            others=lambda w: {name: corpus_file(name) for name in plan.targets_of(w.corpus)},
        ),
    shell:
        STEP


rule export:
    input:
        corpus=corpus_file("{corpus}"),
        audit=RESULTS / "audits" / "{corpus}.json",
    output:
        output=directory(RESULTS / "exports" / "{corpus}"),
    log:
        LOGS / "export" / "{corpus}.log",
    benchmark:
        TIMES / "export" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        call=call("curation.exports.folder:write_export", watch=file_digest(PACKAGE / "curation/exports/card.md")),
        files=files("corpus", "audit", "output"),
    shell:
        STEP
