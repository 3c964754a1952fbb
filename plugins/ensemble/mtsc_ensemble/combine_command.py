"""`mtsc combine`."""

import logging
from pathlib import Path
from statistics import fmean

import click

from mtsc_ensemble.plugin import HIVE_COTE_COMPONENTS
from mtsc_host.cli.table import print_table
from mtsc_host.errors import MtscError

logger = logging.getLogger("mtsc")


@click.command("combine")
@click.argument("results", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("components", nargs=-1)
@click.option("--name", default="hive-cote", show_default=True, help="The ensemble's name.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="The results folder to write to.  [default: RESULTS]",
)
@click.option("--overwrite", is_flag=True, help="Replace the ensemble's files if they exist.")
def command(
    results: Path, components: tuple[str, ...], name: str, out: Path | None, overwrite: bool
) -> None:
    """Weight classifiers by training accuracy, from their train and test files in RESULTS.

    COMPONENTS are folders there, by default stc, tsf, rise and cboss. The files may come from
    mtsc, Java tsml or tsml-eval, and may be tsml's files per channel.
    """
    from mtsc_ensemble.hive_cote_files import ComponentFiles
    from mtsc_results import ResultsError, find_results, results_path, write_results

    files, out = ComponentFiles(results, components or HIVE_COTE_COMPONENTS), out or results
    if not name or name.casefold() in map(str.casefold, files.components):
        raise MtscError("--name must be a name that no component has")
    runs = files.runs()
    for file in find_results(out) if out.is_dir() and not overwrite else []:
        if file.classifier.casefold() == name.casefold() and (file.dataset, file.resample) in runs:
            raise MtscError(f"{file.path} exists; choose another --name or --out, or --overwrite")

    accuracies: dict[str, list[float]] = {}
    for problem, resample in runs:
        try:
            train, test = files.combine(problem, resample, name)
        except (MtscError, ResultsError) as error:
            logger.warning("%s", error)
            continue
        for part in (train, test):
            write_results(part, results_path(out, name, problem, part.split, resample))
        accuracies.setdefault(problem, []).append(test.accuracy)
    rows = [[problem, str(len(s)), f"{fmean(s):.4f}"] for problem, s in accuracies.items()]
    print_table(["Problem", "Resamples", "Accuracy"], rows)
    if failed := len(runs) - sum(map(len, accuracies.values())):
        raise MtscError(f"{failed} of {len(runs)} could not be combined, for the reasons above")
