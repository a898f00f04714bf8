"""How PyTorch's and CuPy's arrays lie in memory, where DLPack doesn't say."""

import dataclasses
import sys
from collections.abc import Iterator, Mapping
from typing import Any

ALIGNMENT = 256  # as cudaMalloc's


def _is_torch(array: object) -> bool:
    return hasattr(array, "untyped_storage") and str(getattr(array, "layout", "")) == "torch.strided"


def _is_cupy(array: object) -> bool:
    return isinstance(array, getattr(sys.modules.get("cupy"), "ndarray", ()))


def _reach(array: Any) -> tuple[int, int]:
    """From its first element to its lowest byte, and to the end of its highest."""
    strides = [each * array.itemsize for each in array.stride()] if _is_torch(array) else array.strides
    steps = [(length - 1) * stride for length, stride in zip(array.shape, strides, strict=True)]
    return sum(min(each, 0) for each in steps), sum(max(each, 0) for each in steps) + array.itemsize


def spanned_bytes(array: Any) -> int:
    """With its gaps."""
    if array.nbytes == 0 or not (_is_torch(array) or _is_cupy(array)):
        return int(array.nbytes)
    low, high = _reach(array)
    return high - low


def twin(array: Any) -> object:
    """A copy with the same strides and alignment, on which a kernel takes the same time."""
    size = spanned_bytes(array)
    if _is_cupy(array) and size > 0:
        cupy, low = sys.modules["cupy"], _reach(array)[0]
        skew = (array.data.ptr + low) % ALIGNMENT
        start = cupy.cuda.alloc(skew + size) + skew
        start.copy_from_device_async(array.data + low, size)
        return cupy.ndarray(array.shape, array.dtype, start - low, array.strides)
    if not hasattr(array, "clone"):
        return array.copy()
    plain = array.detach()
    if not _is_torch(array) or size == 0:
        return plain.clone().requires_grad_(array.requires_grad)
    skew, count = array.data_ptr() % ALIGNMENT // array.itemsize, size // array.itemsize
    flat = plain.new_empty(skew + count)[skew:].copy_(plain.as_strided((count,), (1,)))
    return flat.as_strided(array.shape, array.stride()).requires_grad_(array.requires_grad)


def bytes_after(array: Any) -> int | None:
    """From the end of a dense array to the end of what the framework has allocated for it."""
    if _is_torch(array) and (storage := array.untyped_storage()).resizable():
        return int(storage.data_ptr() + storage.nbytes() - array.data_ptr() - array.nbytes)
    if _is_cupy(array) and type(array.data.mem).__name__ == "PooledMemory":
        whole = array if array.base is None else array.base
        if whole.data.ptr == whole.data.mem.ptr:
            return max(0, int(whole.data.ptr + whole.nbytes - array.data.ptr - array.nbytes))
    return None


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, object]]:
    """The numbers and arrays in what a body has returned, with their elements in order."""
    if isinstance(value, Mapping | list | tuple):
        for key, each in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from leaves(each, f"{path}[{key!r}]")
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        for field in dataclasses.fields(value):
            yield from leaves(getattr(value, field.name), f"{path}.{field.name}")
    elif _is_torch(value):
        yield path, value.detach().resolve_conj().resolve_neg().contiguous()
    elif isinstance(value, int | float):
        yield path, value
    elif hasattr(value, "__dlpack__") and hasattr(value, "flags"):
        yield path, value if value.flags.c_contiguous else value.copy(order="C")
