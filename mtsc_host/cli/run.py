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
@options.classifiers(
    "Such as 'dtw-d,rocket(n_kernels=500)', or bake-off for the paper's 16. See `mtsc list`."
)
@options.problems
@options.data_dir
@options.resamples(default=1)
@options.results(default="results")
@options.scheme
@click.option("--train-files", is_flag=True, help="Also write held-out training predictions.")
@click.option("--overwrite", is_flag=True, help="Run everything again, and replace its files.")
@options.jobs
@options.threads
@click.option("--memory-limit", metavar="SIZE", help="Stop any job that holds more, such as 8GB.")
@click.option("--time-limit", metavar="TIME", help="Stop any job that takes longer, such as 2h.")
@click.option("--shard", metavar="I/N", help="Run the Ith of N shares of the jobs, from 1.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on Dask: an address or scheduler file.")
def command(**request: Any) -> None:
    """Run classifiers x problems x resamples, and print the mean accuracies.

    Each job ends in a results file. The same command again does only what is missing.
    The paper's experiment is: mtsc run -c bake-off -d bake-off --resamples 30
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
    rows = [
        [problem, *(_cell(experiment, name, problem) for name in experiment.classifiers)]
        for problem in experiment.problems
    ]
    if len(rows) > 1:
        # A mean over fewer problems or resamples would look comparable, and would not be.
        means = [
            f"{fmean(map(fmean, column)):.4f}" if all(len(s) == wanted for s in column) else "-"
            for column in zip(*grid.values(), strict=True)
        ]
        rows.append(["Mean", *means])
    title = "Accuracy" if wanted == 1 else f"Accuracy, {wanted} resamples"
    if experiment.shard:
        title += f", shard {experiment.shard.number}/{experiment.shard.total}"
    print_table([title, *experiment.classifiers], rows)

    if failed := len(experiment.failures):
        total = failed + experiment.n_run
        raise click.ClickException(f"{failed} of {total} jobs failed, for the reasons above")


def _cell(experiment: Experiment, classifier: str, problem: str) -> str:
    scores, wanted = experiment.scores(classifier, problem), len(experiment.resamples)
    if not scores:
        failed = (job.key[:2] == (classifier, problem) for job, _ in experiment.failures)
        return "failed" if not experiment.shard or any(failed) else "-"
    return f"{fmean(scores):.4f}" + (
        f" ({len(scores)} of {wanted})" if len(scores) < wanted else ""
    )
