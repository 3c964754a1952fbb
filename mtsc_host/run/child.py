"""A slot's process: pickled jobs arrive on standard input, and outcomes leave on its output.

A slot runs this module by name, so a user's script needs no `if __name__ == "__main__"`. The
arguments are classifiers to import while the first job is awaited.
"""

import ctypes
import os
import pickle
import signal
import sys
import threading
import traceback
from contextlib import suppress
from io import BufferedReader, BufferedWriter
from queue import SimpleQueue
from typing import Any

_PR_SET_PDEATHSIG = 1


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The driver answers Ctrl-C for everyone.
    if sys.platform == "linux":
        # This ends a worker even in a kernel that holds the GIL, where `_listen` cannot run.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    requests, replies = _take_over_streams()
    # Imported here, so that what a library prints on import cannot reach the driver's pipe.
    from mtsc_host.run.channels import Part, run_part
    from mtsc_host.run.job import run_job

    def reply(message: object) -> None:
        sys.stdout.flush()
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    for name in sys.argv[1:]:
        _import_classifier(name)
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    problem = None
    while True:
        job, new_problem = inbox.get()
        problem = new_problem or problem
        assert problem is not None
        _import_classifier(job.spec.name)
        reply("started")  # The job's limits count from here.
        reply(run_part(job, problem) if isinstance(job, Part) else run_job(job, problem))


def _import_classifier(name: str) -> None:
    from mtsc_host.registry import installed

    with suppress(Exception, SystemExit):  # Its jobs report this.
        installed().classifiers.load(name)


def _take_over_streams() -> tuple[BufferedReader, BufferedWriter]:
    """Keep the pipes for jobs. Classifiers read nothing, and print to standard error."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def _listen(requests: BufferedReader, inbox: SimpleQueue[Any]) -> None:
    """Pass requests on, and end the process when the pipe closes, as it does if the driver dies."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    except (EOFError, pickle.UnpicklingError):
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


if __name__ == "__main__":
    main()
