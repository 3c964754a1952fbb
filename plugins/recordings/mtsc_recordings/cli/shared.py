"""The options and the printing that the commands share."""

import json
import os
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtsc_host.cli.options import F
from mtsc_host.cli.table import print_table

if TYPE_CHECKING:
    from mtsc_recordings.model import Model

#: A larger confusion matrix would not fit a terminal.
_MOST_COLUMNS, _MOST_MISTAKES = 26, 15
_COUNT = click.IntRange(min=1)
FILE = click.Path(dir_okay=False, path_type=Path)

_READING: dict[str, dict[str, Any]] = {
    "--id": {"metavar": "COL", "help": "The column, or columns, that tell recordings apart."},
    "--time": {"metavar": "COL", "help": "The column of times. 'none' keeps the rows' order."},
    "--label": {"metavar": "COL", "help": "The column of classes."},
    "--group": {"metavar": "COL", "help": "The column of subjects, or 'none'."},
    "--channels": {"metavar": "COLS", "help": "The channels, in order. By default, all the rest."},
    "--keep": {"metavar": "COLS", "help": "Columns that are channels, whatever they look like."},
    "--ignore": {"metavar": "COLS", "help": "Columns to leave out."},
    "--window": {"metavar": "N", "type": _COUNT, "help": "Cut into windows of N samples."},
    "--step": {"metavar": "N", "type": _COUNT, "help": "Start a window every N samples."},
    "--interval": {"type": float, "help": "The time step to interpolate onto."},
    "--decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark."},
    "--date-order": {"type": click.Choice(["dmy", "mdy"]), "help": "For dates like 01/02/2024."},
    "--encoding": {"metavar": "NAME", "help": "Of text files.  [default: utf-8]"},
    "--layout": {
        "type": click.Choice(["channels-first", "channels-last"]),
        "help": "Of a NumPy array.",
    },
    "--format": {"metavar": "NAME", "help": "The loader, where the suffix does not tell."},
}

data = click.argument("data", type=click.Path(path_type=Path))
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = click.option(
    "--seed",
    "random_state",
    type=click.IntRange(min=0),
    metavar="N",
    default=0,
    help="[default: 0]",
)
threads = click.option("--threads", type=_COUNT, metavar="N", help="[default: every core]")


def reading(command: F) -> F:
    options: list[Callable[[F], F]] = [click.option(n, **how) for n, how in _READING.items()]
    return reduce(lambda decorated, option: option(decorated), reversed(options), command)


def check_output(path: Path, *inputs: Path) -> None:
    """Fail before the work, and never write over what is being read."""
    path = path.expanduser()
    for given in map(Path.expanduser, inputs):
        if path.exists() and given.exists() and path.samefile(given):
            raise click.ClickException(f"{path} is an input; name another file to write")
    nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    if (nearest != path and not nearest.is_dir()) or not os.access(nearest, os.W_OK):
        raise click.ClickException(f"cannot write {path}: {nearest} is in the way, or read-only")


def open_model(path: Path, threads: int | None) -> "Model":
    from mtsc_recordings.saving.model_file import load_model

    model = load_model(path)
    model.classifier.n_jobs = threads or -1
    return model


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def print_scores(scores: dict[str, Any]) -> None:
    low, high = scores["interval"]
    interval = f"(95% interval {low:.3f} to {high:.3f})"
    click.echo(f"Accuracy           {scores['accuracy']:.3f}  {interval}")
    click.echo(f"Balanced accuracy  {scores['balanced_accuracy']:.3f}")
    click.echo(f"Majority baseline  {scores['majority_baseline']:.3f}\n")
    classes = scores["classes"]
    rows = list(zip(classes, scores["confusion"], strict=True))
    if len(classes) <= _MOST_COLUMNS:
        print_table(["True \\ predicted", *classes], ([name, *map(str, row)] for name, row in rows))
        return
    mistakes = [
        (true, predicted, count)
        for true, row in rows
        for predicted, count in zip(classes, row, strict=True)
        if count and true != predicted
    ]
    commonest = sorted(mistakes, key=lambda mistake: -mistake[2])[:_MOST_MISTAKES]
    print_table(["True", "Taken for", "Cases"], (list(map(str, row)) for row in commonest), left=2)
