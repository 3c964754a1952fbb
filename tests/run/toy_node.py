"""A Dask scheduler or worker, on loopback alone: `toy_node.py scheduler|worker FILE [THREADS]`."""

import asyncio
import os
import sys
from pathlib import Path


def only_loopback(event, arguments):
    """Given no host, Dask would listen everywhere, and ask the route to 8.8.8.8 for its own IP."""
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple) and address[0] != "127.0.0.1":
            raise RuntimeError(f"{event} to {address}")


async def main(role, file, threads=1):
    from distributed import Scheduler, Worker

    quiet = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if role == "scheduler":
        node = await Scheduler(port=0, scheduler_file=file, **quiet)
    else:
        folder = Path(f"worker-{os.getpid()}").resolve()
        folder.mkdir()
        os.chdir(folder)  # Away from the driver's data and results.
        options = {"nthreads": int(threads), "memory_limit": 0, "local_directory": folder}
        node = await Worker(scheduler_file=file, **options, **quiet)
    print(node.address, flush=True)
    await node.finished()


if __name__ == "__main__":
    sys.addaudithook(only_loopback)
    asyncio.run(main(*sys.argv[1:]))
