"""Cold data for calls that run back to back: they take turns among copies of their inputs."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from ._layout import spanned_bytes, twin

MOST_CALLS_A_SAMPLE = 256  # unless batch_size is given
MOST_BYTES_OF_GAPS = 8 << 30
DLPACK_CUDA = 2


def _is_tensor(value: object) -> bool:
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] == DLPACK_CUDA


def _holds_tensor(value: object) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    return _is_tensor(value) or (isinstance(value, list | tuple) and any(map(_holds_tensor, value)))


def rotation(inputs: Sequence[Any], l2_bytes: int, batch_size: int | None) -> Iterator[list[Any]]:
    """Each tensor has copies to fill L2 twice by itself, since a body may not read the others.

    It needs no more than a sample has calls, as L2 is flushed before each sample.
    """
    tensors = {id(each): each for each in inputs if _is_tensor(each)}
    if not tensors or any(_holds_tensor(each) for each in inputs if id(each) not in tensors):
        raise TypeError("inputs must list the GPU tensors themselves, not inside a list or a dict.")
    copies = {}
    for key, tensor in tensors.items():
        span = spanned_bytes(tensor)
        used = max(min(tensor.nbytes, span), 1)
        count = min(2 * l2_bytes // used + 2, batch_size or MOST_CALLS_A_SAMPLE)
        if (count - 1) * (span - used) > MOST_BYTES_OF_GAPS:
            raise ValueError(
                f"An input is a thin slice of a tensor of {span >> 20} MiB. Its {count} copies, with "
                'the same strides, would be too large. Use mode="cold", or a smaller batch_size.'
            )
        copies[key] = [tensor, *(twin(tensor) for _ in range(count - 1))]
    choices = [copies.get(id(each), [each]) for each in inputs]
    return ([each[call % len(each)] for each in choices] for call in itertools.count())
