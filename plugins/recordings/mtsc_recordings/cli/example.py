"""`mtsc example`."""

from pathlib import Path

import click


@click.command("example")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Write made-up recordings of a wrist sensor to FOLDER, as train.csv and new.csv."""
    from mtsc_recordings.example import write_example

    for path in write_example(folder):
        click.echo(path)
