import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tare_report.cli import main
from tare_report.program import exact_filter

TESTS = Path(__file__).resolve().parent
VALIDATION = TESTS.parents[1] / "validation"
BARE = {"env": os.environ | {"PYTHONPATH": f"{TESTS.parent}:{VALIDATION}"}, "text": True}
HANG = (
    "child = subprocess.Popen(['sleep', '60']); Path('pids').write_text(f'{os.getpid()} {child.pid}')"
)
HANG += "; child.wait()"
ODD = r"a<b, c>[1]{2}(3)|*+?.^$\ 'µ'"


@pytest.fixture(autouse=True)
def old_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    program("old", "main({'a': 100, 'b': 100})")


def program(name, code):
    imports = "os, subprocess, " if "os." in code else ""
    start = f"import {imports}sys; sys.path.append({str(TESTS)!r}); from mock_program import Path, main"
    Path(name).write_text(f"#!{sys.executable} -S\n{start}\n{code}\n")
    Path(name).chmod(0o755)


def calls():
    return [json.loads(line) for line in Path("calls").read_text().splitlines()]


def wait_until(condition):
    end = time.monotonic() + 10
    while not condition() and time.monotonic() < end:
        time.sleep(0.01)
    return condition()


def hung_processes_are_gone():
    def is_gone(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().split()[2] == "Z"
        except OSError:
            return True

    return wait_until(lambda: all(map(is_gone, Path("pids").read_text().split())))


def test_an_unchanged_program_passes_after_three_runs_of_each_with_its_arguments(capsys):
    program("new", "main({'a': 100, 'b': 100})")
    assert main(["ab", "./old", "./new", "--format=markdown", "--", "--keep", "$a b", "--"]) == 0
    assert capsys.readouterr().out.startswith("**No regression.** 2 same.")
    assert [call[0] for call in calls()] == ["./old", "./new", "./new", "./old", "./old", "./new"]
    assert {tuple(call[1:4]) for call in calls()} == {("--keep", "$a b", "--")}
    assert not Path(calls()[0][4].partition("=")[2]).parent.exists()


def test_only_the_row_in_doubt_is_repeated_and_the_kept_files_give_the_same_verdicts(capsys):
    for name, slow in (("old", 100), ("new", 104)):
        program(name, f"main({ {ODD: slow, ODD + '0': 50, 'left out': slow}!r})")
    assert main(["ab", "./old", "./new", "--keep", "kept", "--", "--benchmark_filter=^a"]) == 1
    table = capsys.readouterr().out.splitlines()[3:]
    assert table[1].startswith("same") and table[1].endswith("3+3 runs")
    assert table[2].startswith("REGRESSION") and "+4.0%" in table[2] and ODD in table[2]
    assert "1 regression, 1 same." in table
    old, new = ([str(file) for file in Path("kept").glob(f"{side}-*")] for side in ("old", "new"))
    assert len(old + new) == len(calls())
    assert main(["compare", "--old", *old, "--new", *new]) == 1
    assert capsys.readouterr().out.splitlines()[3:] == table
    assert main(["compare", "--old", *sorted(old)[:2], "--new", *sorted(old)[:2]]) == 0
    assert "still in doubt. Give more files" in capsys.readouterr().out
    assert main(["ab", "./old", "./new", "--keep", "kept"]) == 2
    assert "results of another check" in capsys.readouterr().err


def test_the_filter_escapes_only_what_posix_allows_and_is_left_out_if_it_cannot_be_exact():
    assert exact_filter(["b/n:1-2", "f<a, b>[0]{}.+"]) == [
        r"--benchmark_filter=^(b/n:1-2|f<a, b>\[0]\{}\.\+)$"
    ]
    for names in ([], [""], ["a\ufffd"], ["a\0"], [f"row/{i}" for i in range(20_000)]):
        assert exact_filter(names) == []


@pytest.mark.parametrize(
    ("code", "status", "words"),
    [
        ("main({'a': 100, 'b': 'wrong answer'}, 1)", 1, "b  wrong answer"),
        ("main({'a': 100})", 1, "MISSING"),
        ("main({'a': 100, 'b': 100}, 3)", 2, "exited with status 3"),
        ("sys.exit('no GPU')", 2, "the new program, ./new, exited with status 1.\n  no GPU"),
        ("os.kill(os.getpid(), 9)", 2, "died: Killed"),
        ("pass", 2, "wrote no result"),
        ("main({})", 2, "it has no rows"),
    ],
)
def test_a_program_that_goes_wrong_is_named_with_the_cause(capsys, code, status, words):
    program("new", code)
    assert main(["ab", "./old", "./new"]) == status
    assert words in "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("./old ./absent", "there is no program ./absent"),
        ("./old .", "is a folder"),
        ("./old old", "Write ./old"),
        ("./old ./old -- --benchmark_out=a.json", "Use --keep"),
        ("./old ./old -- --tare_shard=0/2", "would change the shard"),
        ("./old ./old --keep old/kept", "can't be made"),
        ("./old ./old --keep old", "File exists"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(capsys, command, cause):
    assert main(["ab", *command.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("calls").exists()


def test_a_hang_ends_at_the_time_limit_with_its_children(capsys):
    program("new", HANG)
    assert main(["ab", "./new", "./old", "--time-limit", "2"]) == 2
    assert "It hangs, or needs a longer --time-limit" in capsys.readouterr().err
    assert hung_processes_are_gone()


def test_a_launcher_gets_to_end_the_ranks_that_it_has_in_other_groups():
    forward = "import signal; signal.signal(15, lambda *_: child.kill()); child.wait()"
    program(
        "launcher",
        HANG.replace("'60']", "'60'], start_new_session=True").replace("child.wait()", forward),
    )
    program("new", "os.system('./launcher')")
    assert main(["ab", "./new", "./old", "--time-limit", "2"]) == 2
    assert hung_processes_are_gone()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_behind(number):
    program("new", HANG)
    with subprocess.Popen(
        [sys.executable, "-S", "-m", "tare_report", "ab", "./old", "./new"],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores SIGINT
        **BARE,
    ) as check:
        assert wait_until(lambda: Path("pids").exists() and Path("pids").read_text())
        check.send_signal(number)
        assert check.wait(10) == 128 + number
    assert hung_processes_are_gone()


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        ({}, 0, "0 in 5 unchanged rows\nCaught: 2 of 2 rows over 20 µs (100%)\nCaught: 1 of 1 rows"),
        ({"b": 100}, 1, "Caught: 1 of 2 rows over"),
        ({"hooks": 100}, 1, "Caught: 0 of 1 rows with more work on the host"),
        ({"host_work": 121}, 1, "False regressions: 1 in 5"),
    ],
)
def test_the_measurement_of_the_check_fails_on_a_missed_target(changes, status, words):
    program("old", "main({'a': 100, 'b': 100, 'host_work': 100, 'hooks': 100})")
    program("new", f"main({ {'a': 103, 'b': 103, 'host_work': 100, 'hooks': 121} | changes })")
    command = [
        sys.executable,
        "-S",
        VALIDATION / "regressions/regressions.py",
        "./old",
        "./new",
        "1",
        "1",
    ]
    done = subprocess.run(command, capture_output=True, **BARE)
    assert done.returncode == status
    assert words in done.stdout
