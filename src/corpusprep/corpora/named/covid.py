"""The COVID-19 tweets of the Constraint shared task: a CSV file for each split."""

from collections.abc import Iterable

from corpusprep.corpora.archives import Member, RawRecords

PATTERN = r"(?:constraint_(?:english_)?(?P<split>train|val|test)|english_test_with_labels)\.csv"
EXAMPLE = "Constraint_Train.csv"


def read(members: Iterable[Member]) -> RawRecords:
    # Constraint_Test.csv has no labels, so english_test_with_labels.csv comes last and replaces it.
    ordered = sorted(members, key=lambda member: (member.match["split"] is None, member.name))
    files = {(member.match["split"] or "test").lower(): member for member in ordered}
    for name, split in {"train": "train", "val": "valid", "test": "test"}.items():
        if name in files:
            for place, row in files[name].csv_rows("tweet", "id"):
                record = {"id": f"{split}-{row['id'].strip()}", "label": row.get("label")}
                yield place, {**record, "split": split, "text": row["tweet"]}
