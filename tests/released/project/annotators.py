import pyarrow as pa
import pyarrow.compute as pc


def exclamations(docs):
    return pa.table({"id": docs["id"], "n_exclamations": pc.count_substring(docs["text"], "!")})
