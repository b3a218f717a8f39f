"""How often simulated comparisons of three seeds get each verdict."""

from benchmarks.samples import data_argument
from benchmarks.timing import print_header, print_row
from tests.simulated import random_labels, skilled, verdict_shares

DRAWS, ROWS = 300, 2_000
CASES = {
    "Random labels, balanced": (random_labels, ROWS, 0.5),
    "Random labels, one in ten rare": (random_labels, ROWS, 0.1),
    "No effect; seeds differ by 0.5 points": (skilled, ROWS, 0, 0.005),
    "No effect; by 2 points": (skilled, ROWS, 0, 0.02),
    "3 points; seeds differ by 0.5 points": (skilled, ROWS, 0.03, 0.005),
    "The same, on twice the rows": (skilled, 2 * ROWS, 0.03, 0.005),
    "3 points; by 2 points": (skilled, ROWS, 0.03, 0.02),
}


def main():
    data_argument(__doc__).parse_args()
    print_header("Truth", "`better`", "`worse`", "`same`", "`unclear`")
    for truth, case in CASES.items():
        print_row(truth, *(f"{share:.1%}" for share in verdict_shares(DRAWS, *case)))


if __name__ == "__main__":
    main()
