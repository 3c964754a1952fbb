"""`mtsc report`, which `mtsc compare --out` and `mtsc demo` also call."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from mtsc_host.cli.compare import request_options

if TYPE_CHECKING:
    from mtsc_host import Comparison


@click.command("report")
@request_options
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="report",
    show_default=True,
    help="The folder for report.html, the figures and the tables.",
)
def command(out: Path, comparison: Comparison | None = None, **request: Any) -> None:
    """Write the report on RESULTS folders, as `mtsc compare --out` does, without the summary."""
    from mtsc_host import compare_results
    from mtsc_report.report import write_report

    page = write_report(comparison or compare_results(**request), out)
    logging.getLogger("mtsc").info("The report is %s", page)
