"""Makes the frameworks and a body ready for the engine."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Literal, TypedDict, TypeVar

from . import _engine, _frameworks
from ._operands import Operand

Body = Callable[..., object]
Measured = TypeVar("Measured")
MOST_CALLS_A_SAMPLE = 256  # unless batch_size is given


class Options(TypedDict, total=False):
    mode: Literal["cold", "hot", "batch", "graph"]
    load: Literal["burst", "sustained"]
    precision: float
    max_time: float
    min_effect: float
    bytes: int
    flops: float
    items: int
    samples: int | None
    stream: object
    device: int | None
    batch_size: int | None
    lockstep: bool
    accept: str | Iterable[str]
    gate: bool
    setup: Callable[[], object] | None
    inputs: Sequence[object]
    operands: Sequence[Operand]


_side_stream = functools.cache(_engine.lasting_stream)


def _is_tensor(value: object) -> bool:
    """One on a GPU: DLPack's device type 2."""
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == 2


def _copy(tensor: Any) -> object:
    if hasattr(tensor, "clone"):
        return tensor.detach().clone().requires_grad_(tensor.requires_grad)
    return tensor.copy(order="K")


class Job:
    """source/job.cpp reads `options`, `setup`, `operands`, `rotates` and `idle_bytes`."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.options = dict(given)
        self.setup = self.options.pop("setup", None)
        self.operands = _listed(self.options.pop("operands", ()), "operands")
        self._inputs = _listed(self.options.pop("inputs", ()), "inputs")
        accept = self.options.get("accept") or ()
        self.options["accept"] = [accept] if isinstance(accept, str) else list(accept)
        repeats = self.options.get("mode") in ("batch", "graph")
        self.rotates = repeats and any(map(_is_tensor, self._inputs))
        if self.setup is not None:
            _require_callable(self.setup, "setup")
            if repeats:
                raise ValueError(
                    'setup can\'t run between calls that are back to back. Use mode="cold" or "hot".'
                )
        if not all(isinstance(each, Operand) for each in self.operands):
            raise TypeError("operands must come from tare.input, tare.output or tare.in_out.")
        self._frameworks: list[_frameworks.Torch | _frameworks.CuPy] = []

    def idle_bytes(self) -> int:
        return sum(each.idle_bytes() for each in self._frameworks)

    def run(self, bodies: Sequence[Body], engine: Callable[..., Measured]) -> Measured:
        """Calls `engine` with this job and the bodies, which then take no arguments."""
        for body in bodies:
            _require_callable(body, "A body")
        device = self.options.get("device")
        if device is not None and type(device) is not int:
            raise TypeError(f"device must be a whole number, not {device!r}.")
        device = _engine.usable_device(device)
        self._frameworks = _frameworks.in_use()
        with ExitStack() as current:
            for each in self._frameworks:
                current.enter_context(each.on_device(device))
            self.options["stream"] = self._enter_stream(device, current)
            turns = itertools.cycle(self._copies(device))
            bound = [self._bound(body, turns) for body in bodies]
            try:
                return engine(self, *bound)
            except _engine.OutOfMemory:
                if self.idle_bytes() == 0:
                    raise
            for each in self._frameworks:
                each.release_idle()
            return engine(self, *bound)

    def _enter_stream(self, device: int, current: ExitStack) -> int:
        """The frameworks' current stream, unless another is given, or that one can't be captured."""
        if (given := self.options.get("stream")) is None:
            handle = next(filter(None, (each.current_stream() for each in self._frameworks)), 0)
        else:
            handle = _frameworks.handle_of(given)
        if self.options.get("mode") == "graph" and handle == 0:
            handle = _side_stream(device)
        elif given is None and self.options.get("mode") != "graph":
            return handle
        for each in self._frameworks:
            current.enter_context(each.on_stream(handle))
        return handle

    def _copies(self, device: int) -> list[list[Any]]:
        """The inputs, and copies: enough to fill L2 twice, or for a sample, which follows a flush."""
        size = sum(each.nbytes for each in self._inputs if _is_tensor(each)) if self.rotates else 0
        if size == 0:
            return [self._inputs]
        calls = self.options.get("batch_size") or MOST_CALLS_A_SAMPLE
        count = min(2 * _engine.l2_bytes(device) // size + 2, calls)
        more = (
            [_copy(each) if _is_tensor(each) else each for each in self._inputs]
            for _ in range(count - 1)
        )
        return [self._inputs, *more]

    def _bound(self, body: Body, turns: "itertools.cycle[list[Any]]") -> Callable[[], object]:
        return (lambda: body(*next(turns))) if self._inputs else body


def _listed(values: object, name: str) -> list[Any]:
    """A lone tensor could be taken apart by its rows."""
    if not isinstance(values, list | tuple):
        raise TypeError(f"{name} must be a list or a tuple, not {type(values).__name__}.")
    return list(values)


def _require_callable(value: object, name: str) -> None:
    if not callable(value):
        raise TypeError(
            f"{name} must be callable, such as `lambda: x @ w`, not {type(value).__name__}."
        )
