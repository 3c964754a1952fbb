"""`mtsc predict`."""

import logging
import sys
from contextlib import nullcontext, redirect_stdout
from io import StringIO
from pathlib import Path
from typing import Any

import click

from mtsc_recordings.cli import shared


@click.command("predict")
@click.argument("model", type=shared.FILE)
@shared.data
@click.option("--out", type=shared.FILE, help="The CSV file to write.  [default: standard output]")
@click.option("--excel", is_flag=True, help="Keep ids such as 007 or 1-2 as text in a spreadsheet.")
@shared.reading
@shared.threads
@shared.as_json
def command(
    model: Path,
    data: Path,
    out: Path | None,
    excel: bool,
    threads: int | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Write a label and probabilities for each recording in DATA, and score any labels it has."""
    from mtsc_recordings.predictions import predict

    if out:
        shared.check_output(out, model, data)
    elif as_json:
        raise click.UsageError("--json prints the scores, so the predictions need --out")
    predictions = predict(shared.open_model(model, threads), data, **options)
    if out:
        predictions.save(out, excel)
        logging.getLogger("mtsc").info("Wrote %s predictions to %s", len(predictions.ids), out)
    else:
        predictions.write(text := StringIO(), excel)
        click.echo(text.getvalue().encode(errors="replace"), nl=False)
    if as_json:
        shared.print_json({"n_cases": len(predictions.ids), **(predictions.scores or {})})
    elif predictions.scores:
        with nullcontext() if out else redirect_stdout(sys.stderr):
            shared.print_scores(predictions.scores)
