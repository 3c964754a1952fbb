"""`mtsc inspect`."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from mtsc_host.data.locate import pair_at
from mtsc_host.registry import installed
from mtsc_host.wording import printable


@click.command("inspect")
@click.argument("data")
@click.option("--data-dir", type=click.Path(path_type=Path), help="The folder of problems.")
@click.option("--format", "loader", help="The loader for a file, where its suffix does not tell.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(data: str, data_dir: Path | None, loader: str | None, as_json: bool) -> None:
    """Describe DATA: a file, a problem's folder, or a problem's name."""
    from mtsc_host.data.loading import load
    from mtsc_host.data.problem import load_problem
    from mtsc_host.data.summary import summarise

    path = Path(data).expanduser()
    if data_dir and (data_dir / path).exists():
        path = data_dir / path
    if loader or _is_one_dataset(path):
        report = summarise(load(path, format=loader))
        title, columns = str(path), {"": report}
    else:
        problem = load_problem(data, data_dir)
        title = problem.name
        columns = {"train": summarise(problem.train), "test": summarise(problem.test)}
        report = {"name": title, **columns, "fingerprint": problem.fingerprint}
    if as_json:
        click.echo(json.dumps(report, indent=2))
        return

    cells = [dict(_cells(summary)) for summary in columns.values()]
    rows = [["", *columns]] if len(columns) > 1 else []
    rows += [[name, *(column[name] for column in cells)] for name in cells[0]]
    rows = [row for row in rows if any(row[1:])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    click.echo(printable(title))
    for row in rows:
        click.echo("  " + "   ".join(map(str.ljust, row, widths)).rstrip())


def _is_one_dataset(path: Path) -> bool:
    if path.is_dir():
        return not pair_at(path) and any("/" in entry.suffixes for entry in installed().loaders)
    return path.exists() or bool(path.suffix and not pair_at(path))


def _cells(summary: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """A row is printed only if it has a cell that is not empty."""
    shortest, longest = summary["min_length"], summary["max_length"]
    yield "Cases", str(summary["n_cases"])
    yield "Channels", str(summary["n_channels"])
    yield "Channel names", ", ".join(map(printable, summary["channel_names"] or ()))
    yield "Length", str(longest) if shortest == longest else f"{shortest} to {longest}"
    yield "Values", "" if summary["min"] is None else "{min:.6g} to {max:.6g}".format_map(summary)
    yield "Gaps", str(summary["n_missing"])
    yield "Infinities", str(summary["n_infinite"] or "")
    yield "Groups", str(summary["n_groups"] or "")
    yield "Classes", str(len(summary["classes"]) or "no labels")
    for name, count in summary["class_counts"].items():
        yield f"  {printable(name)}", str(count)
