"""What every rule runs: `python -m corpusprep.runner.step CALL FILES LOG`.

CALL names a function and its settings, and FILES its paths, both as JSON. They are apart because
a rule reruns when the first changes, and the second may change as folders move.
"""

import json
import logging
import sys
from contextlib import ExitStack
from pathlib import Path

from pydantic import validate_call

from corpusprep.runner.gpus import claim_card
from corpusprep.support.code import load_function
from corpusprep.support.errors import InputError, explain

log = logging.getLogger("corpusprep")


def main(call: str, files: str, log_file: str) -> int:
    logging.basicConfig(
        filename=log_file, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8"
    )
    log.setLevel(logging.INFO)
    logging.captureWarnings(True)
    step, paths = json.loads(call), json.loads(files)
    log.info("Started %s", step["function"])
    try:
        with ExitStack() as stack:
            if gpus := paths.pop("gpus", None):
                stack.enter_context(claim_card(gpus["cards"], Path(gpus["locks"])))
            validate_call(load_function(step["function"]))(**step["settings"], **paths)
    except (InputError, OSError) as error:
        log.error("%s", explain(error))
        print(explain(error), file=sys.stderr)
        return 1
    except Exception:
        log.exception("Failed")
        raise
    log.info("Finished")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
