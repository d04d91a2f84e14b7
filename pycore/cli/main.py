"""The commands and their flags."""

import io
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

import click

from pycore.cli.console import ask, tell
from pycore.cli.flags import flags_of, json_flag
from pycore.errors import PycoreError
from pycore.learners import AllSettings
from pycore.release import VERSION
from pycore.settings import Reading

BAD_INPUT, INTERRUPTED = 2, 130
_trained_on = click.option(
    "--trained-on",
    metavar="TABLE",
    help="The model's own table, so that the rows that it learned from can be left out.",
)
_DECISION = ("threshold", "confidence")


def _terminate(number: int, _: object) -> None:
    """Leave by way of every `finally`, so that no draft stays behind."""
    raise SystemExit(128 + number)


def _discard_output() -> None:
    """Python's last flush must not fail again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, _terminate)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except PycoreError as error:
            ask(f"Error: {error}", error.choices)
            ctx.exit(BAD_INPUT)
        except MemoryError:
            tell("Error: Out of memory. Use fewer rows or features, or a smaller model.")
            ctx.exit(BAD_INPUT)
        except KeyboardInterrupt:
            tell("Interrupted.")
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_output()  # the reader has all that it wanted
            ctx.exit(0)
        except OSError as error:
            _discard_output()
            tell(f"Error: Could not read or write: {error.strerror or error}.")
            ctx.exit(BAD_INPUT)
        return result


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(VERSION, prog_name="Pycore Lab")
def main() -> None:
    """From a table to a model that you can trust.

    TABLE is a path, - for standard input, or a sample: diabetes, penguins, smokers, cubic, rings,
    xor or spirals. To begin: pycore train diabetes --target Diabetes
    """
    os.environ["KERAS_BACKEND"] = "tensorflow"  # nobody else uses Keras in this process
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")


def _commands() -> Any:
    from pycore.cli import commands

    return commands


@main.command()
@click.argument("table")
@flags_of(Reading)
@flags_of(AllSettings, ("derive", "date_parts", "drop_duplicates", "filter"))
@json_flag
def inspect(table: str, as_json: bool, **flags: Any) -> None:
    """Show how a table is read, and what each column holds."""
    from pycore.cli.tables import inspect_table

    inspect_table(table, flags, as_json=as_json)


@main.command()
@click.argument("table")
@click.option("--out", metavar="MODEL", help="Save the model to this file.")
@json_flag
@click.option(
    "--search", is_flag=True, help="Find a good model: compare several, and train the winner."
)
@click.option("--refit", is_flag=True, help="After scoring, fit again on all rows.")
@flags_of(AllSettings)
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Processes for resampling; by default, as many as help.",
)
@click.option(
    "--dask", metavar="ADDRESS", help="Resample on this Dask cluster, which receives the table."
)
@flags_of(Reading)
def train(**flags: Any) -> None:
    """Train a model, and score it on rows that it never saw."""
    if _commands().train(**flags):
        sys.exit(INTERRUPTED)


@main.command()
@click.argument("model")
@click.argument("table")
@click.option("--out", metavar="FILE", help="Write the CSV to this file, not to standard output.")
@click.option(
    "--interval", is_flag=True, help="Add a 95% prediction interval (exact fits of a number)."
)
@flags_of(AllSettings, _DECISION)
@flags_of(Reading)
def predict(**flags: Any) -> None:
    """Write a table's rows as CSV, with every column, a prediction and a note."""
    _commands().predict(**flags)


@main.command()
@click.argument("model")
@click.argument("table")
@json_flag
@click.option(
    "--rows",
    type=click.Choice(["all", "test"]),
    default="all",
    help="On the model's own table, test scores only the held-out rows.",
)
@_trained_on
@click.option("--by", metavar="COLUMN", help="Also score each subgroup of this column.")
@click.option(
    "--details", is_flag=True, help="Add calibration, curves, importance and partial dependence."
)
@flags_of(AllSettings, _DECISION)
@flags_of(Reading)
def evaluate(**flags: Any) -> None:
    """Score a saved model on a table that has the true outcome."""
    _commands().evaluate(**flags)


@main.command()
@click.argument("model")
@click.argument("table")
@click.option("--out", metavar="MODEL", required=True, help="Save the new model to this file.")
@_trained_on
@flags_of(AllSettings, _DECISION)
@flags_of(Reading)
def recalibrate(**flags: Any) -> None:
    """Correct a model's risks for a second table, by a new intercept and slope."""
    _commands().recalibrate(**flags)


@main.command()
@click.argument("first", metavar="MODEL")
@click.argument("second", metavar="MODEL")
@click.argument("table")
@json_flag
@_trained_on
@flags_of(Reading)
def compare(**flags: Any) -> None:
    """Score two models on the same rows. Each difference is the second less the first."""
    _commands().compare(**flags)


@main.command()
@click.argument("model")
@click.argument("table")
@flags_of(AllSettings, ["backend"])
@json_flag
@flags_of(Reading)
def verify(**flags: Any) -> None:
    """Repeat the run that a model records. Exits with status 1 if it differs."""
    if not _commands().verify(**flags):
        sys.exit(1)


@main.command()
@click.argument("model", metavar="MODEL|PROJECT")
@click.argument("table", required=False)
@click.option("--out", metavar="FILE", required=True, help="The HTML file to write.")
@click.option(
    "--with-rows",
    is_flag=True,
    help="For a number, draw each scored row's outcome and prediction as a point.",
)
@click.option("--compare-with", metavar="MODEL", help="Add a comparison with this model.")
@_trained_on
@flags_of(Reading)
def report(**flags: Any) -> None:
    """Write a self-contained report on a model and a table, or on all of a project's runs."""
    _commands().report(**flags)


@main.command()
@click.argument("model")
@click.option("--to", type=click.Choice(["onnx", "keras", "html", "python"]), required=True)
@click.option("--out", metavar="FILE", required=True, help="The file to write.")
def export(**flags: Any) -> None:
    """Write a model for ONNX or Keras, as a web calculator, or as the script that makes it."""
    _commands().export(**flags)


@main.command()
@click.argument("name")
@click.argument("table", required=False)
@click.option(
    "--set",
    "inputs",
    multiple=True,
    metavar="NAME=VALUE",
    help="A lesson's input, such as noise=0.1.",
)
@flags_of(AllSettings, ["backend"])
def lesson(**flags: Any) -> None:
    """Run a lesson: diabetes (also on your own TABLE), cubic, overfitting, trees or maths."""
    from pycore.cli.lessons import run_lesson

    run_lesson(**flags)


@main.command()
@click.option(
    "--native", is_flag=True, help="Run pycore in this process, with TensorFlow and higher limits."
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="By default 8000, or any that is free.",
)
def serve(native: bool, port: int | None) -> None:
    """Serve the page on this computer."""
    from pycore.server.launch import launch

    launch(native=native, port=port, announce=click.echo)
