"""`mtsc crosscheck`."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtsc_host.cli import options
from mtsc_host.cli.table import print_table
from mtsc_tsml.crosscheck import DEFAULT_MARGIN, DEFAULT_RESAMPLES
from mtsc_tsml.settings import CLASSPATH, HEAP, TIMEOUT

if TYPE_CHECKING:
    from mtsc_tsml.crosscheck.verdict import Comparison

_MOST_CASES_SHOWN = 20
_FOLDER = click.Path(file_okay=False, path_type=Path)
_HEADER = ["Classifier", "Java", "Problem", "Resamples", "Accuracy", "Java's", "Equal", "Max dP"]
_HEADER += ["Speed", "90% interval", "Verdict"]


@click.command("crosscheck")
@options.classifiers()
@options.problems
@options.data_dir
@click.option(
    "--resamples",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"How many.  [default: {DEFAULT_RESAMPLES}, or all that --against holds]",
)
@click.option(
    "--java",
    metavar="NAMES",
    multiple=True,
    help="In place of the declared counterparts, one per classifier: 'tsml:CIF(num_trees=50)'.",
)
@click.option("--against", type=_FOLDER, help="Compare with these results files, and run no Java.")
@click.option(
    "--exact/--equivalent",
    default=None,
    help="Demand equal predictions, or equivalent accuracy.  [default: as the plugin declares]",
)
@click.option(
    "--margin",
    type=click.FloatRange(0, 1, min_open=True),
    default=DEFAULT_MARGIN,
    show_default=True,
    help="The largest difference in accuracy that is equivalent.",
)
@click.option("--results", type=_FOLDER, help="Keep both sides' results here, and reuse them.")
@click.option("--java-results", type=_FOLDER, help="The same for Java's side alone.")
@click.option("--classpath", metavar="JARS", help=f"tsml and its libraries.  [or ${CLASSPATH}]")
@click.option("--heap", metavar="SIZE", help=f"For each JVM, such as 4g.  [or ${HEAP}]")
@click.option(
    "--timeout", type=float, metavar="SECONDS", help=f"For each call to Java.  [or ${TIMEOUT}]"
)
@options.jobs
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every differing case.")
def command(as_json: bool, **request: Any) -> None:
    """Run classifiers and their Java counterparts on the same resamples, and compare them.

    The exit status is 1 if any pair differs or fails to run.
    """
    from mtsc_tsml.crosscheck.run import run_crosscheck

    comparisons = run_crosscheck(**request)
    failed = [comparison for comparison in comparisons if not comparison.passed]
    if as_json:
        records = [asdict(c) | {"cases": [case._asdict() for case in c.cases]} for c in comparisons]
        click.echo(json.dumps(records, indent=2))
    else:
        print_table(_HEADER, map(_row, comparisons), left=3)
        if any(comparison.interval for comparison in comparisons):
            click.echo(
                f"\nEquivalent: the interval for our accuracy less Java's lies within "
                f"+/-{request['margin']:g} (two one-sided paired t-tests at 5%)."
            )
        for comparison in failed:
            _list_cases(comparison)
    if failed:
        raise click.ClickException(f"{len(failed)} of {len(comparisons)} comparisons failed")


def _row(c: Comparison) -> list[str]:
    def cell(value: Any, form: str) -> str:
        return "-" if value is None else form.format(value)

    # Rounded down, so that 100% means every case.
    agreement = None if c.agreement is None else int(round(1000 * c.agreement, 6)) / 1000
    return [
        c.classifier,
        c.counterpart,
        c.problem,
        cell(len(c.resamples) or None, "{}"),
        cell(c.accuracy, "{:.4f}"),
        cell(c.java_accuracy, "{:.4f}"),
        cell(agreement, "{:.1%}"),
        cell(c.probability_difference, "{:.2g}"),
        cell(c.speed_ratio, "{:.1f}x"),
        cell(c.interval, "{0[0]:+.3f} to {0[1]:+.3f}"),
        c.verdict,
    ]


def _list_cases(c: Comparison) -> None:
    if not c.cases:
        return
    click.echo(f"\n{c.classifier} on {c.problem}: {len(c.cases)} of {c.n_cases} cases differ")
    rows = (
        [*map(str, case[:-1]), f"{case.probability_difference:.2g}"]
        for case in c.cases[:_MOST_CASES_SHOWN]
    )
    print_table(["Resample", "Case", "True", "Ours", "Java", "Max dP"], rows, left=5)
    if (more := len(c.cases) - _MOST_CASES_SHOWN) > 0:
        click.echo(f"and {more} more, which --json lists")
