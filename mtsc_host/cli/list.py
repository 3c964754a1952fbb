"""`mtsc list`."""

import json

import click

from mtsc_host.registry import installed


@click.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Show the installed classifiers, loaders, evaluators, executors and commands."""
    registry = installed()
    listing = {
        f"{catalogue.kind}s": [
            {"name": e.name, "plugin": catalogue.plugin(e.name).name, "summary": e.summary}
            for e in catalogue
        ]
        for catalogue in registry.catalogues
    }
    if as_json:
        click.echo(json.dumps(listing, indent=2))
    else:
        for kind, rows in listing.items():
            click.echo(kind.capitalize())
            for row in rows:
                click.echo("  {name:<20} {plugin:<16} {summary}".format_map(row))
            if not rows:
                click.echo("  none; install a plugin")

    for plugin, why in registry.broken.items():
        click.echo(f"Warning: {plugin} failed to load: {why}", err=True)
    if conflicts := [text for catalogue in registry.catalogues for text in catalogue.conflicts()]:
        raise click.ClickException("\n".join(conflicts))
