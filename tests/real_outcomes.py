"""Count the questions about an outcome that every fourth of R's example tables raises."""

import sys
from collections import Counter, defaultdict

import pycore
from pycore.errors import PycoreError
from pycore.recipe.roles import likely_target
from tests.helpers import fit
from tests.real_tables import print_counts, real_tables

CODES = ("outcome-kind", "positive-class", "negative-predictions")


def main(shown):
    raised, kinds = defaultdict(dict), Counter()
    for name, frame in real_tables(slice(None, None, 4)):
        table = pycore.read_table(frame.to_csv(index=False).encode())
        try:
            run = fit(table, likely_target(table), impute="median")
        except PycoreError:
            continue
        kinds["two classes" if run.settings.positive else run.settings.task] += 1
        for notice in run.notices:
            if notice.code in CODES:
                raised[notice.code][name] = notice.text
    print(kinds.total(), "trained:", dict(kinds))
    print_counts(raised, shown)


if __name__ == "__main__":
    main(sys.argv[1:])
