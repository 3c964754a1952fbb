"""`mtsc demo`."""

import logging
from pathlib import Path

import click

from mtsc_host.classifiers import ClassifierSpec
from mtsc_host.cli import options
from mtsc_host.cli.compare import write_report
from mtsc_host.cli.run import report
from mtsc_host.errors import MtscError
from mtsc_host.first_party import install_hint
from mtsc_host.registry import installed

logger = logging.getLogger("mtsc")

#: These take moments on the demo's problems, and make a good contrast.
_PREFERRED = ("rocket", "dtw-d", "dtw-i", "euclidean")
_MOST_OTHERS = 3


@click.command("demo")
@options.classifiers("By default, a few quick ones from those installed.", required=False)
@options.resamples(default=3)
@options.results(default="mtsc-demo")
@options.jobs
def command(
    classifiers: list[ClassifierSpec], resamples: int, results: Path, jobs: int | None
) -> None:
    """Run a small bake off on generated multivariate problems. Nothing is downloaded."""
    from mtsc_host.data.synthetic import demo_problems
    from mtsc_host.run.experiment import run_experiment

    experiment = run_experiment(
        classifiers or _choose_classifiers(),
        demo_problems(),
        results,
        resamples=resamples,
        jobs=jobs,
        overwrite=True,  # A demo should run, and never stop at files from an earlier release.
    )
    report(experiment)
    logger.info("The results files are in %s", results)
    if "report" in installed().commands:
        from mtsc_host.compare.comparison import compare_results

        comparison = compare_results(results, classifiers=experiment.classifiers)
        write_report(comparison, results / "report")
    else:
        logger.info("The demo can end with a report. %s", install_hint("command", "report"))


def _choose_classifiers() -> list[str]:
    # A name with a colon is a family of classifiers, and one with components needs other plugins.
    names = [e.name for e in installed().classifiers if ":" not in e.name and not e.components]
    if not names:
        hint = install_hint("classifier", _PREFERRED[0])
        raise MtscError(f"the demo needs a classifier, such as {_PREFERRED[0]}. {hint}")
    return [name for name in _PREFERRED if name in names] or names[:_MOST_OTHERS]
