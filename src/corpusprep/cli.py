"""The `corpusprep` command. Each subcommand imports what it needs, so that --help is instant."""

import argparse
import io
import json
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from corpusprep import __version__
from corpusprep.corpora.source import FORMATS, ROLES, Source, split_names
from corpusprep.support.bundle import MINILM
from corpusprep.support.errors import InputError, explain

DEVICE_HELP = "auto (CUDA if it works, else the CPU), cpu, mps, cuda or cuda:N"


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    cut = words.index("--") if "--" in words and words[0] == "run" else len(words)
    args = _parser().parse_args(words[:cut], argparse.Namespace(extra=words[cut + 1 :]))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a user's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with _stopped_like_ctrl_c():
            return int(args.command(args) or 0)
    except (InputError, OSError) as error:
        print(explain(error), file=sys.stderr)
        return 2
    except KeyboardInterrupt as stop:
        print("corpusprep: interrupted. The same command goes on from here.", file=sys.stderr)
        return 128 + int(stop.args[0] if stop.args else signal.SIGINT)


@contextmanager
def _stopped_like_ctrl_c() -> Iterator[None]:
    """Let `kill` and a closed terminal tidy up too. A signal that `nohup` ignores stays ignored."""

    def interrupt(number: int, _: object) -> None:
        raise KeyboardInterrupt(number)

    deadly = [s for s in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(s) == signal.SIG_DFL]
    for number in deadly:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in deadly:
            signal.signal(number, signal.SIG_DFL)


def _annotate(args: argparse.Namespace) -> None:
    from corpusprep.annotation.local import annotate_file
    from corpusprep.annotation.steps import list_steps
    from corpusprep.emotion.settings import TaggerSettings

    given = {f.name: getattr(args, f.name) for f in fields(TaggerSettings) if f.name != "labels"}
    settings = {name: value for name, value in given.items() if value is not None}
    tagger = TaggerSettings(**settings, labels=dict(args.tagger_label))
    steps = list_steps(not args.no_emotion, args.annotator)
    print(annotate_file(_source(args), args.output, steps, tagger, args.device))


def _run(args: argparse.Namespace) -> int:
    from corpusprep.runner.launch import preset_path, run

    path = preset_path(args.preset) if args.preset else args.config or Path("config.yaml")
    data = args.data or (Path() if args.preset not in (None, "demo") else None)
    overrides = {key: value for key in ("device", "protocol") if (value := getattr(args, key))}
    return run(path, data, args.results, args.cores, overrides, args.profile, args.extra)


def _init(args: argparse.Namespace) -> None:
    from corpusprep.runner.starter import write_starter

    write_starter(args.input, args.output, args.columns, args.records)
    print(f"Wrote {args.output}. Check it, then run: corpusprep run {args.output}")


def _audit(args: argparse.Namespace) -> None:
    from corpusprep.curation.audit import audit_corpus
    from corpusprep.support.files import protect_inputs, remove_partials, write_json

    if args.output:
        protect_inputs([args.output], [args.corpus, *args.against])
        remove_partials(args.output)
    result = audit_corpus(args.corpus, {path.stem: path for path in args.against})
    if args.output:
        write_json(result, args.output)
    if args.json:
        print(json.dumps(result, indent=1))
        return
    print(result)
    print(
        f"Wrote the ids to {args.output}" if args.output else "For the ids, add --json or -o FILE."
    )


def _export(args: argparse.Namespace) -> None:
    from corpusprep.curation.exports.folder import export_corpus

    contents = export_corpus(args.corpus, args.output, args.to, args.keep, args.mask)
    kept = ", ".join(f"{split} {counts.total():,}" for split, counts in contents.labels.items())
    removed = ", ".join(f"{reason} {count:,}" for reason, count in contents.removed.items())
    print(f"Wrote {args.output}: {kept}. Removed: {removed or 'nothing'}. See its README.md.")


def _predict(args: argparse.Namespace) -> None:
    from corpusprep.detectors.prediction import Options, predict_file

    options = Options(args.explain, args.threshold, args.positive)
    tally = predict_file(args.model, _source(args), args.output, args.device, options)
    print(f"Wrote predictions for {tally.rows:,} rows to {args.output}", *tally.lines(), sep="\n")


def _source(args: argparse.Namespace) -> Source:
    given = {f.name: getattr(args, f.name) for f in fields(Source) if hasattr(args, f.name)}
    return Source(**{**given, "text": tuple(args.text or ["text"])})


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="corpusprep",
        description="Annotate misinformation corpora, then train and evaluate detectors on them.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    add = commands.add_parser("annotate", help="add emotions and text features to a corpus")
    add.set_defaults(command=_annotate)
    _add_corpus_arguments(add)
    add.add_argument(
        "--annotator",
        action="append",
        default=[],
        metavar="FILE.py:FUNCTION",
        help="also run an annotator of your own",
    )
    add.add_argument(
        "--no-stories", dest="stories", action="store_false", help="split by duplicates alone"
    )
    add.add_argument("--no-emotion", action="store_true", help="skip the emotion tagger")
    add.add_argument(
        "--tagger", dest="model", metavar="MODEL", help="a Hugging Face classifier's name or folder"
    )
    add.add_argument(
        "--tagger-label",
        nargs=2,
        action="append",
        default=[],
        metavar=("LABEL", "EMOTION"),
        help="count one of its labels as one of the eight emotions",
    )
    add.add_argument("--tagger-base", dest="base", metavar="FOLDER", help=f"a copy of {MINILM}")
    add.add_argument("--max-tokens", type=int, metavar="N", help="tokens to tag of each text (256)")
    add.add_argument("--fp32", dest="int8", action="store_false", help="tag in fp32, not int8")
    add.add_argument("--embeddings", action="store_true", help="add the tagger's embeddings")

    add = commands.add_parser(
        "run",
        help="run the workflow",
        epilog="Arguments after -- go to Snakemake, as in: corpusprep run -- -n",
    )
    add.set_defaults(command=_run)
    which = add.add_mutually_exclusive_group()
    which.add_argument(
        "config", nargs="?", type=Path, metavar="CONFIG", help="default: config.yaml"
    )
    which.add_argument("--preset", choices=("demo", "standard", "best", "replication", "paper"))
    add.add_argument("--data", type=Path, metavar="DIR", help="where relative corpus paths start")
    add.add_argument("--results", type=Path, metavar="DIR", help="default: results")
    add.add_argument("--cores", type=int, metavar="N", help="default: all")
    add.add_argument("--device", help=DEVICE_HELP)
    add.add_argument("--protocol", choices=("strict", "published"), help="run only its variants")
    add.add_argument("--profile", help="slurm, or the folder of a Snakemake profile")

    add = commands.add_parser("init", help="write a commented config to start from")
    add.set_defaults(command=_init)
    add.add_argument("input", nargs="?", type=Path, metavar="INPUT", help="a table of yours")
    add.add_argument("-o", "--output", type=Path, default=Path("config.yaml"), metavar="CONFIG")
    _add_layout_arguments(add)

    add = commands.add_parser("audit", help="find what would make a score on a corpus misleading")
    add.set_defaults(command=_audit)
    add.add_argument("corpus", type=Path, metavar="CORPUS.parquet")
    add.add_argument(
        "--against",
        type=Path,
        action="append",
        default=[],
        metavar="OTHER.parquet",
        help="also find the texts that it shares with this corpus",
    )
    add.add_argument("--json", action="store_true", help="print the whole audit, with ids")
    add.add_argument("-o", "--output", type=Path, metavar="FILE", help="write it as JSON")

    add = commands.add_parser("export", help="write clean, leak-free splits to train on or share")
    add.set_defaults(command=_export)
    add.add_argument("corpus", type=Path, metavar="CORPUS.parquet")
    add.add_argument("-o", "--output", type=Path, required=True, metavar="DIR")
    add.add_argument("--to", default="parquet", metavar="FORMAT", help="parquet, csv or jsonl")
    add.add_argument("--keep", action="append", default=[], metavar="COL", help="of the input")
    add.add_argument("--no-mask", dest="mask", action="store_false", help="keep handles and names")

    add = commands.add_parser("predict", help="label new texts with a trained detector")
    add.set_defaults(command=_predict)
    add.add_argument("model", type=Path, metavar="MODEL_DIR", help="such as results/best/TASK")
    _add_corpus_arguments(add)
    add.add_argument("--explain", action="store_true", help="add the words behind each prediction")
    add.add_argument(
        "--threshold", type=float, metavar="P", help="predict the positive label from P on"
    )
    add.add_argument("--positive", metavar="LABEL", help="default: fake, rumour or a like word")
    return parser


def _add_layout_arguments(add: argparse.ArgumentParser) -> None:
    add.add_argument(
        "--columns", type=split_names, default=(), metavar="A,B", help="for a file with no header"
    )
    add.add_argument("--records", metavar="PATH", help="the list of rows in JSON, such as data")


def _add_corpus_arguments(add: argparse.ArgumentParser) -> None:
    add.add_argument(
        "path", type=Path, metavar="INPUT", help="a file, a folder, a quoted glob or an archive"
    )
    add.add_argument(
        "-o", "--output", type=Path, required=True, metavar="OUT", help=".parquet, .csv or .jsonl"
    )
    add.add_argument("--format", choices=FORMATS, default="table")
    add.add_argument(
        "--text", action="append", metavar="COL", help='repeat it to join; "a|b" falls back to b'
    )
    for role in ROLES:
        add.add_argument(
            f"--{role}", metavar="COL", help=f'default: a column "{role}"; "" for none'
        )
    add.add_argument(
        "--day-first",
        action=argparse.BooleanOptionalAction,
        help="is 01/02/2024 the first of February?",
    )
    add.add_argument("--encoding", help="default: detected, and named unless UTF-8")
    _add_layout_arguments(add)
    add.add_argument("--device", default="auto", help=DEVICE_HELP)
