"""The executor behind `--scheduler` and `client=`."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from os import PathLike, fspath
from pathlib import Path

from distributed import Client

from mtsc_dask.dispatch import Dispatcher
from mtsc_dask.roster import Roster
from mtsc_host.errors import MtscError
from mtsc_host.run.channels import spread
from mtsc_host.run.executor import Outline, Run


class DaskExecutor:
    """`cluster` is a client, which is left open, or a scheduler's address or scheduler file."""

    def __init__(self, cluster: Client | str | PathLike[str]) -> None:
        if not isinstance(cluster, Client | str | PathLike):
            raise MtscError(f"give a distributed.Client or a scheduler's address, not {cluster!r}")
        if isinstance(cluster, Client) and cluster.asynchronous:
            raise MtscError("the client must not be asynchronous")
        self.cluster = cluster

    @contextmanager
    def start(self, outline: Outline) -> Iterator[Run]:
        with ExitStack() as stack:
            client = self.cluster
            if not isinstance(client, Client):
                client = stack.enter_context(_connect(fspath(client)))
            roster = stack.enter_context(closing(Roster(client, outline)))
            roster.refresh()
            dispatcher = stack.enter_context(closing(Dispatcher(client, roster, outline)))
            yield partial(spread, dispatcher.run, roster.count_slots)


def _connect(address: str) -> Client:
    is_file = Path(address).is_file()
    # Given no address, a client would start a cluster of its own.
    if not is_file and ":" not in address:
        raise MtscError(f"{address!r} is not a scheduler file or an address like tcp://host:8786")
    where = {"scheduler_file" if is_file else "address": address}
    try:
        return Client(**where, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise MtscError(f"cannot reach the scheduler at {address}: {error}") from error
