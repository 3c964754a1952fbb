"""`mtsc explain`."""

import logging
from pathlib import Path
from typing import Any

import click

from mtsc_host.cli.table import print_table
from mtsc_recordings.cli import shared


@click.command("explain")
@click.argument("model", type=shared.FILE)
@shared.data
@click.option("--out", type=shared.FILE, help="The HTML page to write.")
@click.option("--show", metavar="ID", multiple=True, help="A recording to explain singly.")
@click.option(
    "--effort", type=float, default=1.0, help="More is steadier and slower.  [default: 1]"
)
@shared.reading
@shared.seed
@shared.threads
@shared.as_json
def command(
    model: Path, data: Path, out: Path | None, threads: int | None, as_json: bool, **request: Any
) -> None:
    """Find the channels and time ranges that MODEL relies on in DATA."""
    from mtsc_recordings.explaining.findings import explain

    if out:
        shared.check_output(out, model, data)
    findings = explain(shared.open_model(model, threads), data, **request)
    if as_json:
        shared.print_json(findings.to_json())
    else:
        rows = [
            [str(region.channel), str(region.start), str(region.end), f"{region.importance:.3f}"]
            for region in findings.regions
        ]
        print_table(["Channel", "Start", "End", "Importance"], rows)
    if out:
        from mtsc_recordings.explaining.page import write_page

        write_page(findings, out)
        logging.getLogger("mtsc").info("Wrote %s", out)
