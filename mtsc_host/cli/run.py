"""`mtsc run`."""

from __future__ import annotations

from statistics import fmean
from typing import TYPE_CHECKING, Any

import click

from mtsc_host.cli import options
from mtsc_host.cli.table import print_table

if TYPE_CHECKING:
    from mtsc_host.run.experiment import Experiment


@click.command("run")
@options.classifiers()
@options.problems
@options.data_dir
@options.resamples(default=1)
@options.results(default="results")
@options.scheme
@click.option("--train-files", is_flag=True, help="Also write held-out training predictions.")
@click.option("--overwrite", is_flag=True, help="Run everything again, and replace its files.")
@options.jobs
@options.threads
def command(**request: Any) -> None:
    """Run classifiers x problems x resamples, and print the mean accuracies.

    Each job ends in a results file. The same command again does only what is missing.
    """
    from mtsc_host.run.experiment import run_experiment

    report(run_experiment(**request))


def report(experiment: Experiment) -> None:
    """Print the accuracy table, and end in an error if any job failed."""
    wanted = len(experiment.resamples)
    grid = {
        problem: [experiment.scores(name, problem) for name in experiment.classifiers]
        for problem in experiment.problems
    }
    rows = [[problem, *(_cell(scores, wanted) for scores in row)] for problem, row in grid.items()]
    if len(rows) > 1:
        # A mean over fewer problems or resamples would look comparable, and would not be.
        means = [
            f"{fmean(map(fmean, column)):.4f}" if all(len(s) == wanted for s in column) else "-"
            for column in zip(*grid.values(), strict=True)
        ]
        rows.append(["Mean", *means])
    title = "Accuracy" if wanted == 1 else f"Accuracy, {wanted} resamples"
    print_table([title, *experiment.classifiers], rows)

    if failed := len(experiment.failures):
        total = failed + experiment.n_run
        raise click.ClickException(f"{failed} of {total} jobs failed, for the reasons above")


def _cell(scores: list[float], wanted: int) -> str:
    if not scores:
        return "failed"
    return f"{fmean(scores):.4f}" + (
        f" ({len(scores)} of {wanted})" if len(scores) < wanted else ""
    )
