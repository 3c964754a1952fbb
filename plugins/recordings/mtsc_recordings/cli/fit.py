"""`mtsc fit`."""

import logging
from pathlib import Path
from typing import Any

import click

from mtsc_host.cli import options
from mtsc_host.cli.table import print_table
from mtsc_recordings.cli import shared


@click.command("fit")
@shared.data
@click.option("--model", "path", type=shared.FILE, required=True, help="The model file to write.")
@options.classifiers("The candidates. By default auto, rocket and dtw-d.", required=False)
@click.option(
    "--folds", type=click.IntRange(min=2), metavar="N", help="[default: 5, or 3 if large]"
)
@click.option("--full", is_flag=True, help="However large the data, cross-validate all of it.")
@shared.reading
@shared.seed
@shared.threads
@shared.as_json
def command(data: Path, path: Path, threads: int | None, as_json: bool, **request: Any) -> None:
    """Cross-validate classifiers on DATA, and save the best, fitted on all of it.

    DATA is a long table in CSV or Parquet, a folder per class of CSV files, a NumPy file, or any
    other file that `mtsc inspect` reads.
    """
    from mtsc_recordings.fitting import fit
    from mtsc_recordings.saving.model_file import save_model

    shared.check_output(path, data)
    model = fit(data, n_jobs=threads or -1, **request)
    save_model(model, path)
    report, logger = model.report, logging.getLogger("mtsc")
    if as_json:
        shared.print_json(report | {"model": str(path)})
    else:
        title = f"{report['folds']} folds of whole {report['held_out']}"
        rows = [[name, f"{accuracy:.3f}"] for name, accuracy in report["candidates"].items()]
        print_table([title, "Accuracy"], rows)
        choice = " The figures below allow for that choice." if len(rows) > 1 else ""
        click.echo(f"\nChose {model.name}.{choice}\n")
        shared.print_scores(report)
    if not report["beats_baseline"]:
        logger.warning("This is not clearly better than always answering the commonest class.")
    logger.info("Saved %s, fitted on all %s cases, as %s", model.name, report["n_cases"], path)
