"""One thread at a time prepares and measures on a device."""

import atexit
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

PATIENCE = 30  # seconds

_turns: defaultdict[int, threading.RLock] = defaultdict(threading.RLock)
_exiting = threading.Event()


@contextmanager
def turn_on(device: int) -> Iterator[None]:
    """Ctrl-C ends this wait. A longer one is left to the engine, which can tell a deadlock."""
    turn = _turns[device]
    taken = turn.acquire(timeout=PATIENCE)
    try:
        leave_if_exiting()
        yield
    finally:
        if taken:
            turn.release()


def leave_if_exiting() -> None:
    if _exiting.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit


@atexit.register
def _await_daemons() -> None:
    """A thread that comes back from the engine after the interpreter has gone aborts the process."""
    _exiting.set()
    for device in list(_turns):
        with turn_on(device):
            pass
