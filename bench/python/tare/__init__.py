"""Correct GPU timing, for PyTorch, Triton and CuPy. docs/python.md in tare's source is the manual."""

from ._do_bench import PitfallWarning, do_bench
from ._engine import (
    Comparison,
    ContextLost,
    Energy,
    Entry,
    Error,
    Explanation,
    Finding,
    Kernel,
    NoDevice,
    Operation,
    OutOfMemory,
    OutputError,
    Ranking,
    Report,
    Result,
)
from ._engine import version as __version__
from ._measuring import compare, explain, measure, measure_energy, rank, report
from ._operands import Operand, in_out, input, output

__all__ = [
    "Comparison",
    "ContextLost",
    "Energy",
    "Entry",
    "Error",
    "Explanation",
    "Finding",
    "Kernel",
    "NoDevice",
    "Operand",
    "Operation",
    "OutOfMemory",
    "OutputError",
    "PitfallWarning",
    "Ranking",
    "Report",
    "Result",
    "__version__",
    "compare",
    "do_bench",
    "explain",
    "in_out",
    "input",
    "measure",
    "measure_energy",
    "output",
    "rank",
    "report",
]
