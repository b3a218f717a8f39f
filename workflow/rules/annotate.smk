"""Raw files -> records -> a side table for each annotator -> the corpus and its audit."""

SIDES = WORK / "corpora" / "{corpus}"


rule read:
    output:
        output=SIDES / "records.parquet",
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
        call=call("annotation.reading:save_stamped_records", stamp=lambda w: plan.source_stamp(w.corpus)),
        files=files("output", source=lambda w: plan.sources[w.corpus], known=plan.known_digests),
    shell:
        STEP


for name, function in plan.annotators.items():

    rule:
        name:
            name if name in BUILT_IN else f"annotate_{re.sub(r'[^A-Za-z0-9]', '_', name)}"
        input:
            SIDES / "records.parquet",
            [] if name in ON_RAW_TEXT else SIDES / "normalize" / "{shard}.parquet",
        output:
            SIDES / name / "{shard}.parquet",
        log:
            LOGS / name / "{corpus}.{shard}.log",
        benchmark:
            TIMES / name / "{corpus}.{shard}.tsv"
        localrule: plan.tiny
        resources:
            mem_mb=growing(1500),
            runtime=growing(30),
        params:
            call=call(
                "annotation.text:annotate_shard",
                name=name,
                shard=shard,
                watch=lambda w, f=function: [f.rpartition(":")[2], source_digest(f)],
            ),
            files=files(work=work, function=function),
        shell:
            STEP


rule assign_splits:
    input:
        lambda w: plan.side_files(w.corpus, "normalize"),
    output:
        SIDES / "splits" / "0.parquet",
    log:
        LOGS / "assign_splits" / "{corpus}.log",
    benchmark:
        TIMES / "assign_splits" / "{corpus}.tsv"
    localrule: plan.tiny
    resources:
        mem_mb=growing(4000),
        runtime=growing(30),
    params:
        call=call("curation.step:assign_splits"),
        files=files(work=work),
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


rule tag_emotions:
    input:
        SIDES / "records.parquet",
        ASSEMBLED,
    output:
        SIDES / "emotions" / "{shard}.parquet",
    log:
        LOGS / "tag_emotions" / "{corpus}.{shard}.log",
    benchmark:
        TIMES / "tag_emotions" / "{corpus}.{shard}.tsv"
    # First, or one-core jobs would keep it waiting, and with it every multi-task fit.
    priority: 1
    threads: gpus.threads
    resources:
        mem_mb=growing(4000),
        runtime=growing(60),
        gpu=gpus.wanted,
    params:
        call=call("annotation.emotions:load_and_tag", shard=shard, watch=tagger_identity),
        files=files(work=work, tagger=TAGGER, device=plan.config.device, gpus=gpus.to_claim),
    shell:
        STEP


rule join:
    input:
        lambda w: plan.side_files(w.corpus, *plan.sides),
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
        call=call("annotation.join:write_corpus", sides=plan.sides),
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
