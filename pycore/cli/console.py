"""Results to standard output; progress, notes and warnings to standard error."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import click

from pycore.errors import Choice
from pycore.notices import Notice, with_choices
from pycore.plain import Json, to_json
from pycore.views.terminal import as_text, printable
from pycore.work import Progress, T, Work, finish

_BAR_STEPS = 1_000


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def ask(message: str, choices: Iterable[Choice]) -> None:
    """A log keeps one line for each message."""
    tell(with_choices(message, choices, on_lines=sys.stderr.isatty()))


def tell_notices(notices: Iterable[Notice]) -> None:
    for notice in notices:
        ask(f"{'Warning' if notice.is_open else 'Note'}: {notice.text}", notice.choices)


def show(blocks: Iterable[Json]) -> None:
    click.echo(as_text(blocks))


def show_json(value: Json) -> None:
    click.echo(to_json(value, indent=1))


def with_progress(work: Work[T]) -> T:
    """Run work, with a bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return finish(work)
    bar = click.progressbar(length=_BAR_STEPS, file=sys.stderr, show_eta=False)
    due = 0.0

    def draw(progress: Progress) -> None:
        nonlocal due
        if time.monotonic() >= due:
            bar.label, bar.pos, due = (
                f"{progress.stage:<24}",
                int(progress.done * _BAR_STEPS),
                time.monotonic() + 0.05,
            )
            bar.render_progress()

    try:
        return finish(work, draw)
    finally:
        click.echo("\r\x1b[K\x1b[?25h", err=True, nl=False)


@contextmanager
def interruptible(stop: Callable[[], bool]) -> Iterator[list[bool]]:
    """Ctrl-C calls `stop`. If that returns False, or at a second Ctrl-C, the command aborts."""
    heard: list[bool] = []

    def hear(*_: object) -> None:
        if heard or not stop():
            raise KeyboardInterrupt
        heard.append(True)

    before = signal.signal(signal.SIGINT, hear)
    try:
        yield heard
    finally:
        signal.signal(signal.SIGINT, before)
