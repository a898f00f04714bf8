import json
from pathlib import Path

import pytest

from synthetic import aggregate, document, finding, phase, row, run_of, stock, untimed
from tare_report.model import Baseline, Estimate, ReportError, Status
from tare_report.read import read_run

GOOD = document([row("größe/n:1", 2e-5, phases=[phase("a", 2e-5)], extra={"label": None})])


def read_bytes(folder, data):
    (folder / "r.json").write_bytes(data)
    return read_run(folder / "r.json")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path, encoding):
    plain = read_bytes(tmp_path, GOOD.encode())
    assert plain.rows["größe/n:1"].timing.time.value == 2e-5
    assert read_bytes(tmp_path, GOOD.replace("\n", "\r\n").encode(encoding)) == plain


@pytest.mark.parametrize("ascii_only", [True, False])
def test_a_file_cut_at_any_byte_is_called_truncated(tmp_path, ascii_only):
    data = json.dumps(json.loads(GOOD), ensure_ascii=ascii_only).encode()
    for length in range(1, len(data)):
        with pytest.raises(ReportError, match="it is truncated"):
            read_bytes(tmp_path, data[:length])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf\r\n", "empty"),
        (b"[1, 2]", "not a tare result"),
        (b'{"meta": {}, "devices": [], "benchmarks": []}', "NVBench's JSON"),
        (b'{"traceEvents": []}', "a profiler's JSON"),
        (b'{"context": {}, "benchmarks": []}', "no rows"),
        (b'{"context": {}, "benchmarks": [{}]}', "name should be text"),
        (b"name,iterations\n", "CSV"),
        (b"<html>", "not JSON"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"\x89PNG\r\n", "isn't UTF-8"),
        (GOOD + GOOD, "damaged at line"),
        (GOOD.replace('"ok",', '"ok"'), "damaged at line"),
        (document([], tare_format=2), "newer format 2"),
        (document([], tare_format="1"), "not a format version"),
        (document([]), "no rows"),
        (document([7]), "entry 1 of benchmarks"),
        (document([untimed("a", "fine")]), 'row "a", tare_status'),
        (document([row("a", extra={"tare_axes": [1]})]), 'tare_axes of row "a" should be an object'),
        (document([row("a", extra={"tare_axes": {"n": [1]}})]), "n should be text or a finite number"),
        *[
            (document([row("a", extra={"tare_median": bad})]), 'row "a", tare_median')
            for bad in (None, "1", -1, True, float("nan"), 10**400)
        ],
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(ReportError, match=rf"r\.json: .*{cause}"):
        read_bytes(tmp_path, content if isinstance(content, bytes) else content.encode())


def test_repetitions_fold_to_their_median_and_aggregates_add_no_rows(tmp_path):
    rows = [row("a", t, phases=[phase("p", t)]) for t in (100e-6, 104e-6, 900e-6)]
    rows[0] |= finding("drift")
    rows += [aggregate("a", "mean", 368), {"tare_name": "a_BigO", "big_o": "N"}]
    (folded,) = run_of(tmp_path, rows).rows.values()
    assert folded.timing.time.value == folded.phases["p"].time.value == 104e-6
    assert 108e-6 < folded.timing.time.high < 120e-6
    assert (folded.repetitions, folded.timing.samples) == (3, 90)
    assert [f.pitfall for f in folded.findings] == ["drift"]


def test_one_failed_repetition_fails_the_row(tmp_path):
    folded = run_of(tmp_path, [row("a"), untimed("a", "failed", "why"), row("a")]).rows["a"]
    assert (folded.status, folded.reason, folded.timing) == (Status.FAILED, "why", None)


def test_aggregates_alone_give_the_median_with_an_interval(tmp_path):
    rows = [aggregate("a", name, t) for name, t in [("mean", 110), ("median", 100), ("stddev", 2)]]
    time = run_of(tmp_path, rows).rows["a"].timing.time
    assert (time.value, time.high) == pytest.approx((100e-6, 102.46e-6), rel=1e-4)


def test_two_benchmarks_of_one_name_stay_apart(tmp_path):
    rows = run_of(tmp_path, [row("a", t, extra={"family_index": t}) for t in (1, 2)]).rows
    assert {name: r.timing.time.value for name, r in rows.items()} == {"a": 1, "a/#2": 2}


@pytest.mark.parametrize(
    ("name", "saved", "keys", "arguments"),
    [
        ("sum/cub::Sum/n:8", None, {"n": "8"}, ("cub::Sum",)),
        ("f/7/0.5", None, {}, (7, 0.5)),
        ("f/path:a/b:c/n:8", {"path": "a/b:c", "n": 8}, {"path": "a/b:c", "n": "8"}, ()),
        ("tune/gemm/m:8", {"m": 8}, {"m": "8"}, ("gemm",)),
    ],
)
def test_a_name_has_the_keys_that_its_program_gave_it(tmp_path, name, saved, keys, arguments):
    (read,) = run_of(tmp_path, [row(name, extra={"tare_axes": saved})]).rows.values()
    assert (read.keys, read.arguments) == (keys, arguments)


def test_axes_come_from_their_key_or_else_from_the_name(tmp_path):
    given = {"type": "16", "cols": 256, "shift": -0.5}
    rows = [row("a/n:1", extra={"tare_axes": given}), untimed("b/7/n:-2/p:1e-3/s:4x4/t:inf", "failed")]
    axes = [list(each.axes.items()) for each in run_of(tmp_path, rows).rows.values()]
    assert axes == [list(given.items()), [("n", -2), ("p", 0.001), ("s", "4x4"), ("t", "inf")]]
    assert type(axes[1][0][1]) is int


def test_a_ranked_row_has_the_ratio_and_rank_of_its_middle_repetition(tmp_path):
    def ranked(ratio, rank):
        keys = {"baseline": "b", "ratio": ratio, "ratio_low": 0.1, "ratio_high": 9, "verdict": "faster"}
        keys |= {"rank": rank, "tie": rank == 2, "mean": ratio, "write_back": rank, "benchmark": "all"}
        return row("a", extra={f"tare_{key}": value for key, value in keys.items()})

    rows = [ranked(0.9, 3), ranked(0.4, 1), ranked(0.5, 2), row("b", extra={"run_name": "b/real_time"})]
    a, b = run_of(tmp_path, rows).rows.values()
    assert (a.baseline, a.rank, a.tie) == (Baseline("b", Estimate(0.5, 0.1, 9), "faster"), 2, True)
    assert (a.timing.mean, a.timing.write_back, a.benchmark) == (0.5, 2, "all")
    assert (b.baseline, b.rank, b.tie, b.benchmark) == (None, None, False, "b/real_time")


def test_google_benchmarks_own_file_gets_the_adapters_names_and_statuses(tmp_path):
    name = "a/n:8/iterations:1/manual_time"
    timed = {"name": name, "run_name": name, "real_time": 5, "time_unit": "ms"}
    rows = [timed | {"bytes_per_second": float("inf")}]
    rows += [timed | {"name": f"{name}_mean", "run_type": "aggregate", "aggregate_name": "mean"}]
    rows += [{"name": "b", "error_occurred": True, "error_message": "why"}]
    rows += [{"name": "c", "skipped": True, "skip_message": "no"}]
    run = read_bytes(tmp_path, json.dumps({"context": {}, "benchmarks": rows}).encode())
    a, b, c = run.rows.values()
    assert (a.name, a.benchmark, a.axes, a.timing.time.value) == ("a/n:8", name, {"n": 8}, 5e-3)
    assert (b.status, b.reason, c.status, c.reason) == (Status.FAILED, "why", Status.SKIPPED, "no")


@pytest.mark.parametrize("repetitions", [0, 3])
@pytest.mark.parametrize("marks", [{}, {"run_type": "aggregate"}])
def test_older_google_benchmarks_aggregates_are_known_by_their_names(tmp_path, repetitions, marks):
    def timed(name, time):
        return {"name": name, "real_time": time, "time_unit": "us"}

    rows = [timed("a/8", 100)] * repetitions
    rows += [timed(f"a/8_{s}", t) | marks for s, t in [("mean", 101), ("median", 100), ("stddev", 2)]]
    rows += [timed("reduce", 5), timed("reduce_mean", 7), timed("reduce_max", 9)]
    rows += [{"name": "a_BigO", "big_o": "N"}, {"name": "a_RMS", "rms": 0.1}]
    run = read_bytes(tmp_path, json.dumps({"context": {}, "benchmarks": rows}).encode())
    times = {name: round(each.timing.time.value * 1e6) for name, each in run.rows.items()}
    assert times == {"a/8": 100, "reduce": 5, "reduce_mean": 7, "reduce_max": 9}


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(2**36)
    with pytest.raises(ReportError, match="larger than 128 MiB"):
        read_run(tmp_path / "huge.json")


def test_a_plain_benchmark_has_its_own_timer_and_unit(tmp_path):
    timing = run_of(tmp_path, [stock("a", 5)]).rows["a"].timing
    assert (timing.time.value, timing.timer) == (pytest.approx(5e-6), "google_benchmark")


@pytest.mark.parametrize(
    "file",
    [
        "bench/report/tests/released/format-1.json",
        "bench/report/tests/released/format-1-with-axes.json",
        "docs/results/h100.json",
    ],
)
def test_a_real_file_of_format_1_opens_whole(file):
    path = Path(__file__).parents[3] / file
    run, written = read_run(path), json.loads(path.read_bytes())["benchmarks"]
    assert run.context["tare_format"] == 1
    assert [row.status.value for row in run.rows.values()] == [each["tare_status"] for each in written]
    phases = sum(len(each.get("tare_phases", ())) for each in written)
    assert sum(len(row.phases) for row in run.rows.values()) == phases > 0
