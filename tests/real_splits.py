"""Count the notices about subjects, copies, time and leaks that R's example tables raise."""

import sys
from collections import defaultdict

import pycore
from pycore.errors import PycoreError
from pycore.evaluation.table_checks import about_table
from pycore.learners import AllSettings
from pycore.recipe.roles import likely_target
from pycore.recipe.selection import select
from pycore.work import finish
from tests.real_tables import print_counts, real_tables


def main(shown):
    raised = defaultdict(dict)
    for name, frame in real_tables():
        table = pycore.read_table(frame.to_csv(index=False).encode())
        asked = AllSettings(target=likely_target(table))
        try:
            notices = finish(about_table(select(table, asked), asked))
        except PycoreError as error:
            raised["refused"][name] = str(error)
            continue
        for notice in notices:
            raised[notice.code][name] = notice.text
    print_counts(raised, shown)


if __name__ == "__main__":
    main(sys.argv[1:])
