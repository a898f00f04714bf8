"""A ranking in a worker process. When a candidate ends the worker, a new one races without it."""

import contextlib
import ctypes
import functools
import math
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection, wait
from numbers import Real
from typing import Any, NoReturn, cast

from . import _engine
from ._engine import ContextLost, Error, Ranking
from ._race import named, race
from ._reasons import reason_of

TIMEOUT = 150.0  # seconds, as for a benchmark program's rows
LOOK_EVERY = 0.05
OF_THIS_PROCESS = ("inputs", "operands", "setup", "stream")


class Progress(ctypes.Structure):
    """Who ran last, and the calls so far. The engine keeps it, in memory that both processes share."""

    _fields_ = (("candidate", ctypes.c_int64), ("calls", ctypes.c_int64))


class Crash(Exception):
    """The worker can't go on, for this reason."""


def race_in_worker(make: object, timeout: float | None, options: Mapping[str, Any]) -> Ranking:
    task = _pickled(make, options)
    seconds = TIMEOUT if timeout is None else timeout
    if not isinstance(seconds, Real) or not seconds > 0:
        raise ValueError(f"timeout must be a number of seconds above 0, not {timeout!r}.")
    crashed: dict[str, str] = {}
    while True:
        worker = Worker(task, crashed)
        try:
            return worker.ranking(seconds)
        except Crash as crash:
            name = worker.running()
            if name is None or name in crashed:
                raise Error(f"tare: rank failed, through no candidate's fault. {crash}") from None
            crashed[name] = str(crash)
        finally:
            worker.end()


def _pickled(make: object, options: Mapping[str, Any]) -> bytes:
    for name in OF_THIS_PROCESS:
        if options.get(name) is not None:
            raise TypeError(f"isolate=True takes no {name}, which would belong to this process.")
    needs = "isolate=True needs an importable function that returns the dictionary of candidates"
    if not callable(make):
        raise TypeError(f"{needs}, not {type(make).__name__}.")
    try:
        return pickle.dumps((make, dict(options)))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise TypeError(f"{needs}, and plain options: {error}") from None


class Worker:
    """One attempt at the race, as the caller's process sees it."""

    def __init__(self, task: bytes, crashed: Mapping[str, str]) -> None:
        context = multiprocessing.get_context("spawn")  # a fork can't use CUDA
        self._names: list[str] = []
        self._progress: Any = context.RawValue(Progress)
        self._messages, theirs = context.Pipe(duplex=False)
        self._process = context.Process(target=_work, args=(task, crashed, self._progress, theirs))
        with theirs:
            self._process.start()

    def running(self) -> str | None:
        return self._names[self._progress.candidate] if self._progress.calls else None

    def ranking(self, timeout: float) -> Ranking:
        self._names = self._receive(math.inf)
        return _engine.unpack_ranking(self._receive(timeout))

    def end(self) -> None:
        self._process.kill()
        with contextlib.suppress(ProcessLookupError):  # its children, such as a compiler that hangs
            os.killpg(cast(int, self._process.pid), signal.SIGKILL)
        self._process.join()
        self._messages.close()

    def _receive(self, timeout: float) -> Any:
        calls, since = 0, time.monotonic()
        # A child of the worker's may keep the pipe open.
        while not self._messages.poll(LOOK_EVERY) and self._process.is_alive():
            if self._progress.calls != calls:
                calls, since = self._progress.calls, time.monotonic()
            elif calls and time.monotonic() - since > timeout:
                raise Crash(f"A call didn't end in {timeout:g} s. If it needs longer, raise timeout.")
        try:
            message = self._messages.recv() if self._messages.poll() else self._died()
        except (EOFError, OSError):
            self._died()
        if isinstance(message, BaseException):
            raise message
        return message

    def _died(self) -> NoReturn:
        self._process.join()
        status = self._process.exitcode or 0
        how = f"died: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}"
        hint = ' A script must call rank under `if __name__ == "__main__":`.'
        raise Crash(f"The worker process {how}.{hint if status > 0 and not self._names else ''}")


# The rest runs in the worker.


def _work(task: bytes, crashed: Mapping[str, str], progress: Progress, messages: Connection) -> None:
    """Sends the candidates' names and then their ranking, or an exception in place of either."""
    os.setsid()  # Ctrl-C goes to the caller, which ends this group
    threading.Thread(target=_end_with_caller, daemon=True).start()
    message: object
    try:
        make, options = _unpickled(task)
        candidates = [
            (name, functools.partial(_fail, crashed[name]) if name in crashed else body)
            for name, body in named(make())
        ]
        names = [name for name, _ in candidates]
        if gone := crashed.keys() - names:
            raise Error(
                f"tare: the candidate {min(gone)!r} crashed, and the next worker has none of that "
                "name. The function must return the same names each time."
            )
        messages.send(names)
        message = _engine.pack_ranking(race(candidates, options, ctypes.addressof(progress)))
    except (Exception, KeyboardInterrupt) as raised:
        message = _for_caller(raised)
    sys.stdout.flush()
    messages.send(message)


def _unpickled(task: bytes) -> tuple[Callable[[], object], dict[str, Any]]:
    try:
        make, options = pickle.loads(task)
    except (AttributeError, ImportError) as error:
        advice = "The worker can't import the function. Define it at the top level of a file"
        raise TypeError(f"{advice}, not in a notebook: {error}") from None
    return make, options


def _fail(reason: str) -> NoReturn:
    raise Error(reason)


def _for_caller(raised: BaseException) -> BaseException:
    cause: BaseException | None = raised
    while cause is not None:  # after a fault, a framework's clean-up may raise too
        if isinstance(cause, ContextLost):
            return Crash(reason_of(cause))
        cause = cause.__context__
    try:
        copy: BaseException = pickle.loads(pickle.dumps(raised))
    except Exception:
        copy = Error(reason_of(raised))
    vars(copy)["__notes__"] = ["In the worker:\n" + "".join(traceback.format_tb(raised.__traceback__))]
    return copy


def _end_with_caller() -> None:
    """Or an endless kernel would outlive a caller that is killed."""
    if caller := multiprocessing.parent_process():
        wait([caller.sentinel])
        os.killpg(0, signal.SIGKILL)
