"""Where torch runs, and its settings while it does."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any, TypeVar

import torch

from mtsc_host.errors import MtscError
from mtsc_host.kit.threads import map_threads

T = TypeVar("T")
R = TypeVar("R")

CPU = torch.device("cpu")

#: cuDNN's settings are global, and another thread's work would break a graph's capture.
_gpu_turn = threading.RLock()
_lock = threading.Lock()
_users = 0
_threads_before = 1


def choose_device(name: Any, *, required: bool) -> torch.device:
    """A GPU that is absent is an error if `required`, and otherwise gives way to the CPU."""
    kind, _, index = str(name).partition(":")
    if name not in ("auto", "cpu", "cuda") and not (kind == "cuda" and index.isdecimal()):
        raise MtscError(f"device must be 'auto', 'cpu', 'cuda' or such as 'cuda:1', not {name!r}")
    if name != "cpu" and int(index or 0) < torch.cuda.device_count() and torch.cuda.is_available():
        return torch.device("cuda", int(index) if index else torch.cuda.current_device())
    if required and kind == "cuda":
        raise MtscError(f"device is {name!r}, but torch finds no such GPU; use 'auto' or 'cpu'")
    return CPU


@contextmanager
def settled(device: torch.device, *, gradients: bool) -> Iterator[None]:
    """Run torch in full precision and the same way every time, then restore the caller's settings.

    torch's own threads would ignore `n_jobs` and change the last bits, so it gets one.
    """
    global _users, _threads_before
    with _lock:
        own = torch.get_num_threads()
        if _users == 0:
            _threads_before = own
        _users += 1
        if own != 1:
            torch.set_num_threads(1)
    try:
        with ExitStack() as stack:
            stack.enter_context(torch.inference_mode(False))
            stack.enter_context(torch.set_grad_enabled(gradients))
            stack.enter_context(torch.autocast(device.type, enabled=False))
            if device.type == "cuda":
                stack.enter_context(_gpu_turn)
                stack.enter_context(torch.cuda.device(device))
                stack.enter_context(convolutions(device, rounded=False))
            yield
    finally:
        with _lock:
            _users -= 1
            # The count is each thread's own, and also what threads not yet begun will take.
            if (wanted := own if _users else _threads_before) != 1:
                torch.set_num_threads(wanted)


def convolutions(device: torch.device, *, rounded: bool) -> AbstractContextManager[None]:
    """`rounded` lets a GPU multiply in TF32, which keeps 11 bits of each factor."""
    if device.type != "cuda":
        return nullcontext()
    return torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=rounded)


def split_threads(threads: int, n_members: int, large: bool) -> tuple[int, int]:
    """Threads over the members, and within each. Large members go in turn, to bound the memory."""
    return (1, threads) if large or n_members == 1 else (threads, 1)


def map_settled(
    function: Callable[[T], R], items: Iterable[T], device: torch.device, threads: int
) -> list[R]:
    """`map_threads`, with the caller's `settled` state in each thread. A GPU is fed by one."""
    if threads == 1 or device.type != "cpu":
        return [function(item) for item in items]
    gradients = torch.is_grad_enabled()

    def run(item: T) -> R:
        with settled(device, gradients=gradients):
            return function(item)

    return map_threads(run, items, threads)
