"""Options that several commands share: decorators, or functions that return one."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from mtsc_host.classifiers import ClassifierSpec, split_specs

F = TypeVar("F", bound=Callable[..., Any])


def _specs(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[ClassifierSpec]:
    return [spec for text in texts for spec in split_specs(text)]


def _problems(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> list[str]:
    # A path may hold a comma.
    lists = ([text] if "," in text and os.path.lexists(text) else text.split(",") for text in texts)
    return [name.strip() for names in lists for name in names if name.strip()]


def classifiers(
    help: str = "Such as 'dtw-d,rocket(n_kernels=500)'. See `mtsc list`.", required: bool = True
) -> Callable[[F], F]:
    return click.option(
        "-c",
        "--classifiers",
        metavar="NAMES",
        multiple=True,
        required=required,
        callback=_specs,
        help=help,
    )


def resamples(default: int) -> Callable[[F], F]:
    return click.option(
        "--resamples",
        type=click.IntRange(min=1),
        metavar="N",
        default=default,
        show_default=True,
        help="How many. The first is the problem's own split.",
    )


def results(default: str) -> Callable[[F], F]:
    return click.option(
        "--results",
        type=click.Path(file_okay=False, path_type=Path),
        default=default,
        show_default=True,
        help="The folder for results files.",
    )


problems = click.option(
    "-d",
    "--datasets",
    "problems",
    metavar="NAMES",
    multiple=True,
    required=True,
    callback=_problems,
    help="Problems, by name or path, separated by commas.",
)
data_dir = click.option(
    "--data-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder that holds the problems. Without it, they come from the archive.",
)
scheme = click.option(
    "--scheme",
    type=click.Choice(["tsml", "tsml-eval"]),
    default="tsml",
    show_default=True,
    help="Whose resamples to draw. The published results use Java tsml's.",
)
jobs = click.option(
    "--jobs",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes to run at once.  [default: cores / threads]",
)
threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    default=1,
    show_default=True,
    help="Threads for each process.",
)
