"""The `mtsc` group. It imports a subcommand only to run it, and turns mistakes into messages."""

import atexit
import gc
import logging
import sys
from typing import Any

import click

from mtsc_host import progress
from mtsc_host.errors import MtscError
from mtsc_host.registry import installed


class _Messages(logging.Handler):
    """What the `mtsc` logger is told goes to standard error, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno == logging.WARNING else ""
        # Not click.echo, which finds its way round the progress display's stand-in for the stream.
        print(prefix + record.getMessage(), file=sys.stderr)


class _PluginGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [entry.name for entry in installed().commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        command: click.Command = installed().commands.load(cmd_name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(entry.name, entry.summary) for entry in installed().commands])

    def invoke(self, ctx: click.Context) -> Any:
        logger, handler = logging.getLogger("mtsc"), _Messages()
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            with progress.shown():
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader of a pipe has had enough.
        except (MtscError, OSError, MemoryError) as error:
            raise click.ClickException(str(error) or "out of memory") from error
        finally:
            logger.removeHandler(handler)


@click.group("mtsc", cls=_PluginGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mtsc-host")
def main() -> None:
    """Multivariate time series classification."""
    # Python's last search for cycles, through all that the libraries import, takes 0.4 s.
    atexit.register(gc.freeze)
