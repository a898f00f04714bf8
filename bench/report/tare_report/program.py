"""Runs a Google Benchmark program in a fresh process, and reads its result."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from .model import ReportError, Run, Status
from .read import read_run

# Linux takes 128 KiB in one argument, and libstdc++ 100,000 states in one regular expression.
_LONGEST_FILTER = 30_000
_HUNG = 3  # times as long as the program's longest run so far, plus a second
_SECONDS_TO_END = 3


def exact_filter(benchmarks: Collection[str]) -> list[str]:
    """The flag that selects just these. Without one, where none can, the rows of the first run run."""
    # The dialect is POSIX extended, in which a backslash before any other character is an error.
    escaped = (re.sub(r"[.[\\()*+?{|^$]", r"\\\g<0>", name) for name in sorted(benchmarks))
    flag = f"--benchmark_filter=^({'|'.join(escaped)})$"
    # U+FFFD stands for bytes that the result file couldn't hold.
    exact = all(name and name.isprintable() and "\ufffd" not in name for name in benchmarks)
    return [flag] if benchmarks and exact and len(flag.encode()) <= _LONGEST_FILTER else []


@dataclass
class Program:
    side: str
    path: str
    arguments: Sequence[str]
    folder: Path
    durations: list[float] = field(default_factory=list)

    def run(self, benchmarks: Collection[str], seconds: float) -> Run | None:
        """Runs all of its benchmarks if none is named. None if a sound program had too little time."""
        result = self._next_file()
        # Of two flags the last counts, so this filter replaces the user's, of whose rows it names some.
        command = [self.path, *self.arguments, *exact_filter(benchmarks)]
        command += [f"--benchmark_out={result}", "--benchmark_out_format=json"]
        start = time.monotonic()
        status, output = self._execute(command, seconds)
        if status is None and self._was_cut_short(seconds):
            result.unlink(missing_ok=True)
            return None
        self.durations.append(time.monotonic() - start)
        return replace(self._read(result, status, output), source=self.path)

    def _read(self, result: Path, status: int | None, output: list[str]) -> Run:
        run, unreadable = None, ""
        try:
            run = read_run(result)
        except ReportError as error:
            unreadable = str(error)
        place = f" in {run.culprit}" if run and run.culprit else ""
        self._require_end(status, output, place)
        if status and not (run and any(row.status is Status.FAILED for row in run.rows.values())):
            raise self._error(f"exited with status {status}{place}.", output)
        if run is None:
            if result.exists() and result.stat().st_size:
                raise self._error(f"wrote a result that can't be used. {unreadable}", output)
            advice = "Is it a Google Benchmark program, and does the filter match a row?"
            raise self._error(f"wrote no result. {advice}", output)
        if run.early_end and self.side == "old":
            raise self._error(
                f"ended early{place}, so later rows have no time to compare with.", output
            )
        return run

    def _next_file(self) -> Path:
        return self.folder / f"{self.side}-{len(self.durations) + 1}.json"

    def _execute(
        self, command: Sequence[str], seconds: float, environment: Mapping[str, str] | None = None
    ) -> tuple[int | None, list[str]]:
        try:
            return _execute(command, seconds, environment)
        except OSError as error:
            raise self._error(f"can't be started: {error.strerror}.") from error

    def _was_cut_short(self, seconds: float) -> bool:
        """Whether a run that was stopped after this long may well be sound."""
        return bool(self.durations) and seconds < 1 + _HUNG * max(self.durations)

    def _require_end(self, status: int | None, output: Sequence[str], place: str = "") -> None:
        if status is None:
            advice = "It hangs, or needs a longer --time-limit."
            raise self._error(f"was stopped{place} at the time limit. {advice}", output)
        if status < 0:
            raise self._error(f"died{place}: {signal.strsignal(-status)}.", output)

    def _error(self, what: str, output: Sequence[str] = ()) -> ReportError:
        return ReportError(f"the {self.side} program, {self.path}, {what}", output)


def _execute(
    command: Sequence[str], seconds: float, environment: Mapping[str, str] | None
) -> tuple[int | None, list[str]]:
    """The exit status, or None if time ran out, and the last lines of output."""
    status = None
    with TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            start_new_session=True,
        )
        try:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(seconds)
        finally:
            _end(process)
        log.seek(max(0, log.seek(0, os.SEEK_END) - 2000))
        return status, log.read().decode(errors="replace").splitlines()[-10:]


def _end(process: "subprocess.Popen[bytes]") -> None:
    """The whole group, since the program may be a script that starts the real one.

    It is asked first: torchrun and mpirun have their ranks in other groups, and must end them.
    """
    try:
        with suppress(ProcessLookupError):
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGTERM)
                end = time.monotonic() + _SECONDS_TO_END
                while time.monotonic() < end:
                    time.sleep(0.02)
                    process.poll()
                    os.killpg(process.pid, 0)  # raises once the group is empty
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def require_program(path: str) -> None:
    if not shutil.which(path):
        if not Path(path).exists():
            raise ReportError(f"there is no program {path}.")
        if shutil.which(f"./{path}"):
            raise ReportError(f"{path} isn't on the PATH. Write ./{path} for the one in this folder.")
        raise ReportError(f"{path} is {'a folder' if Path(path).is_dir() else 'not executable'}.")


@contextmanager
def programs(
    old: str, new: str, arguments: Sequence[str], keep: Path | None
) -> Iterator[tuple[Program, Program]]:
    require_program(old)
    require_program(new)
    if any(argument.startswith("--benchmark_out") for argument in arguments):
        raise ReportError("ab sets --benchmark_out itself. Use --keep FOLDER for the result files.")
    if any(argument.startswith("--tare_shard") for argument in arguments):
        raise ReportError("ab narrows the rows, which would change the shard. Use --benchmark_filter.")
    with workspace(keep) as folder:
        yield Program("old", old, arguments, folder), Program("new", new, arguments, folder)


@contextmanager
def workspace(keep: Path | None) -> Iterator[Path]:
    """The folder for a check's result files."""
    if keep and any(re.fullmatch(r"(old|new)-\d+", file.stem) for file in keep.glob("*.json")):
        raise ReportError(f"{keep} has the results of another check. Empty it, or name another folder.")
    with ExitStack() as stack:
        # These would end Python without unwinding, and leave the program running.
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            if signal.getsignal(number) is signal.SIG_DFL:
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                stack.callback(signal.signal, number, signal.SIG_DFL)
        folder = (keep or Path(stack.enter_context(TemporaryDirectory(prefix="tare-ab-")))).absolute()
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise ReportError(f"{folder} can't be made: {error.strerror}.") from error
        yield folder
