#!/usr/bin/env python3
"""Set up, build, serve, test and measure Pycore Lab. Each command fetches what it lacks."""

import argparse
import contextlib
import sys

if sys.version_info < (3, 11):  # noqa: UP036 - this is the first thing that an older Python runs
    sys.exit("Pycore Lab needs Python 3.11 or newer.")

from tooling import checks, environment, site
from tooling.shell import run, say


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("serve", help="build the site and serve it (takes --port and --native)")
    commands.add_parser("test", help="run every check and test (or pytest alone, given arguments)")
    commands.add_parser("site", help="write the static site to dist/")
    commands.add_parser("bench", help="run the benchmarks beside their peers (all, or those named)")
    commands.add_parser("screenshot", help="take the README's screenshot again")
    known, rest = parser.parse_known_args()

    if known.command == "site":
        say(f"The site is in {site.build()}")
    elif known.command == "serve":
        python = environment.python()
        site.build()
        environment.become(python, "-m", "pycore", "serve", *rest)
    else:
        python = environment.python("benchmark" if known.command == "bench" else "development")
        environment.browser(python)
        site.build()
        if known.command == "test":
            environment.other_browsers()
            checks.run_all(python, rest)
        elif known.command == "bench":
            run(python, "-m", "tests.benchmark", *rest)
        else:
            run(python, "-m", "tests.browser.screenshot")


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        main()
