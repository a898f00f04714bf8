"""Takes values out of JSON, and names the one that is of the wrong kind."""

from typing import Any, TypeVar

from .model import ReportError

T = TypeVar("T")

LARGEST = 1e100  # keeps every product and ratio finite


class Fields:
    """A JSON object whose values are checked as they are taken. Null counts as absent."""

    def __init__(self, value: object, where: str) -> None:
        if not isinstance(value, dict):
            raise ReportError(f"{where} should be an object, but is {value!r:.40}.")
        self.values: dict[str, Any] = value
        self.where = where

    def has(self, key: str) -> bool:
        return self.values.get(key) is not None

    def wrong(self, key: str, wanted: str) -> ReportError:
        found = f"{self.values[key]!r:.40}" if self.has(key) else "missing"
        return ReportError(f"in {self.where}, {key} should be {wanted}, but is {found}.")

    def _get(self, key: str, kind: type[T], wanted: str, default: T | None) -> T:
        value = self.values[key] if self.has(key) else default
        if not isinstance(value, kind):
            raise self.wrong(key, wanted)
        return value

    def text(self, key: str, default: str | None = "") -> str:
        return self._get(key, str, "text", default)

    def flag(self, key: str, default: bool) -> bool:
        return self._get(key, bool, "true or false", default)

    def number(self, key: str, default: float | None = 0) -> float:
        value: Any = self.values[key] if self.has(key) else default
        if type(value) not in (int, float) or not 0 <= value < LARGEST:
            raise self.wrong(key, "a finite number, 0 or more")
        return float(value) if value > 1 / LARGEST else 0.0

    def whole(self, key: str, default: int | None = 0) -> int:
        value: Any = self.values[key] if self.has(key) else default
        if not is_number(value) or value != abs(int(value)):
            raise self.wrong(key, "a whole number, 0 or more")
        return int(value)

    def optional_number(self, key: str) -> float | None:
        return self.number(key) if self.has(key) else None

    def texts(self, key: str) -> tuple[str, ...]:
        values: list[Any] = self._get(key, list, "a list of text", [])
        if not all(isinstance(value, str) for value in values):
            raise self.wrong(key, "a list of text")
        return tuple(values)

    def dimensions(self, key: str) -> tuple[int | None, ...]:
        wanted = "three whole numbers, 0 or more"
        values: list[Any] = self._get(key, list, wanted, [None] * 3)
        if len(values) != 3 or not all(
            v is None or (is_number(v) and v == abs(int(v))) for v in values
        ):
            raise self.wrong(key, wanted)
        return tuple(v and int(v) for v in values)

    def child(self, key: str) -> "Fields":
        return Fields(self.values[key] if self.has(key) else {}, f"{key} of {self.where}")

    def objects(self, key: str) -> list["Fields"]:
        values: list[object] = self._get(key, list, "a list", [])
        return [Fields(v, f"entry {i} of {key} in {self.where}") for i, v in enumerate(values, 1)]


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < LARGEST
