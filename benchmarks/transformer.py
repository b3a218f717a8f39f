"""Fine-tuning MiniLM on COVID beside the Hugging Face Trainer, and `predict` beside `pipeline`.

Each side loads its model and tokenizes within its time. Imports are left out, by a warm-up.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import transformers

import corpusprep
from benchmarks import samples
from benchmarks.tagger import at_best_batch_size
from benchmarks.timing import print_comparison, print_comparison_header, seconds
from corpusprep.curation.splits import Fold
from corpusprep.detectors.detector import fit_detector
from corpusprep.detectors.variant import resolve
from corpusprep.features.texts import Texts
from corpusprep.support.bundle import MINILM
from corpusprep.support.devices import has_bfloat16

TRAINING_ROWS, VALID_ROWS, NEW_ROWS = 960, 32, 1_500
MAX_TOKENS = 256


def our_epoch(posts, folder):
    variant = resolve(
        {"train": "covid", "model": "transformer", "input": "raw", "protocol": "published"}
        | {"epochs": 1, "max_tokens": MAX_TOKENS}
    )
    train, valid, none = np.split(np.arange(len(posts)), [-VALID_ROWS, len(posts)])
    fold = Fold(0, train, valid, none, none, {})
    fit_detector(Texts(posts.assign(corpus="covid"), "cpu"), variant, fold, 0)[0].save(folder)


def their_epoch(posts, folder, sampling, model=MINILM, bf16=False):
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    labels = posts["label"].factorize()[0].tolist()
    rows = [
        {**tokenizer(text, truncation=True, max_length=MAX_TOKENS), "labels": label}
        for text, label in zip(posts["text"], labels, strict=True)
    ]
    arguments = transformers.TrainingArguments(
        folder,
        num_train_epochs=1,
        per_device_train_batch_size=32,
        use_cpu=True,
        bf16=bf16,
        disable_tqdm=True,
        save_only_model=True,
        train_sampling_strategy=sampling,
    )
    trainer = transformers.Trainer(
        transformers.AutoModelForSequenceClassification.from_pretrained(model),
        arguments,
        train_dataset=rows[:-VALID_ROWS],
        processing_class=tokenizer,  # which pads each batch to its longest text
    )
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.train()
    trainer.evaluate(rows[-VALID_ROWS:])


def main():
    args = samples.data_argument(__doc__).parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    covid = samples.corpus(args.data, "covid").reset_index(drop=True)
    posts, new = covid[: TRAINING_ROWS + VALID_ROWS], list(covid["text"][-NEW_ROWS:])

    def in_turns(*sides):
        return zip(*([*map(seconds, sides)] for _ in range(args.rounds)), strict=True)

    print_comparison_header()
    with tempfile.TemporaryDirectory() as name:
        theirs, ours = Path(name, "theirs"), Path(name, "ours")
        our_epoch(posts[: 2 * VALID_ROWS], Path(name, "warm-up"))
        their_epoch(posts[: 2 * VALID_ROWS], theirs, "random")
        plain, grouped, mixed, fine_tuning = in_turns(
            partial(their_epoch, posts, theirs, "random"),
            partial(their_epoch, posts, theirs, "group_by_length"),
            partial(their_epoch, posts, theirs, "group_by_length", bf16=has_bfloat16("cpu")),
            partial(our_epoch, posts, ours),
        )
        work = f"An epoch of MiniLM on {TRAINING_ROWS} tweets"
        print_comparison(work, "`Trainer`, dynamic padding", plain, fine_tuning)
        print_comparison(work, "The same, grouped by length", grouped, fine_tuning)
        print_comparison(work, "Grouped, and in our precision", mixed, fine_tuning)

        pipeline, size = at_best_batch_size(MINILM, new[:128])
        predict = partial(corpusprep.predict, ours, pa.table({"text": new}), device="cpu")
        times = in_turns(partial(pipeline, new), predict)
        rival = f"`pipeline`, already loaded, in batches of {size}"
        print_comparison(f"`predict` with MiniLM on {NEW_ROWS:,} tweets", rival, *times)


if __name__ == "__main__":
    main()
