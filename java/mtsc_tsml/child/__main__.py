"""Answer pickled requests from standard input. All that Java prints goes to standard error."""

import os
import pickle
import shutil
import signal
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, BinaryIO


def main(scratch_folder: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    # Java gets a thread of its own, so that this one sees the pipe close however the parent ends.
    java = ThreadPoolExecutor(1)
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            java.submit(_answer, replies, *pickle.load(requests))
    shutil.rmtree(scratch_folder, ignore_errors=True)
    os._exit(0)


def _answer(replies: BinaryIO, operation: str, arguments: Any, released: list[int]) -> None:
    try:
        from mtsc_tsml.child.operations import carry_out

        pickle.dump((*carry_out(operation, arguments, released), time.process_time()), replies)
        replies.flush()
    except BaseException:
        # The parent would otherwise wait for a reply until its timeout.
        traceback.print_exc()
        sys.stderr.flush()
        os._exit(1)


if __name__ == "__main__":
    main(sys.argv[1])
