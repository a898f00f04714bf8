"""Runs the rows of gbench.cpp as a user would, and reads what they write.

gbench.py PROGRAM

Later releases may add keys, and columns after the present ones.
"""

import csv
import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

OK = [
    "plain", "typed<char, int>/1/2", "typed<float, int>/3", "captured/pair", "phased", "looped/0",
    "looped/1", "fixture/direct", "fixture/defined/1", "fixture/defined/2", "holder<long>/direct",
    "holder<short>/defined",
]  # fmt: skip
STATUSES = dict.fromkeys(OK, "ok") | {
    "skips": "skipped", "too_large": "skipped", "bad_throws": "failed", "bad_idle": "failed",
}  # fmt: skip
CONTEXT = """tare_format tare_version tare_device tare_gpu_name tare_gpu_uuid tare_compute_capability
    tare_sm_count tare_memory_bytes tare_l2_bytes tare_peak_bytes_per_second tare_driver_version
    tare_runtime_version tare_command date host_name executable num_cpus mhz_per_cpu caches load_avg
    cpu_scaling_enabled json_schema_version"""
FIGURES = """median low high spread samples sm_clock mode load timer gated calls_per_sample stop_reason
    gross enqueue first_call"""
RATES = "bytes_per_second flops_per_second items_per_second"
ROW = """name run_name tare_name tare_status real_time cpu_time time_unit family_index run_type threads
    per_family_instance_index repetitions repetition_index iterations"""
COLUMNS = """name iterations real_time cpu_time time_unit bytes_per_second items_per_second label
    error_occurred error_message run_type repetition_index aggregate_name flops_per_second tare_name
    tare_status tare_reason tare_median tare_low tare_high tare_spread tare_samples tare_sm_clock
    tare_mode tare_load tare_timer tare_gated tare_calls_per_sample tare_stop_reason tare_gross
    tare_enqueue tare_first_call tare_device tare_phases tare_findings counters tare_format
    tare_version tare_gpu_name tare_gpu_uuid tare_peak_bytes_per_second tare_driver_version
    tare_driver_release tare_runtime_version tare_cublas_version tare_cufft_version"""
FLAGS = "mode load precision max_time samples device samples_out"
PLAIN = "--benchmark_filter=^plain/"


def run(*flags, status=0, **environment):
    done = subprocess.run(
        [sys.argv[1], *flags], capture_output=True, encoding="utf-8", env=os.environ | environment
    )
    assert done.returncode == status, f"{flags}: exit status {done.returncode}\n{done.stderr}"
    return done.stdout


def report(*flags, **more):
    return json.loads(run("--benchmark_format=json", *flags, **more))


def plain(*flags):
    return report(PLAIN, *flags)["benchmarks"][0]


def has(record, keys, prefix=""):
    missing = {prefix + key for key in keys.split()} - set(record)
    assert not missing, missing


def starts(words, text):
    assert words[: len(text.split())] == text.split(), words


def without_a_card():
    listed = run("--benchmark_list_tests").splitlines()
    counts = {name: 20 if name.startswith("looped") else 1 for name in STATUSES}
    assert listed == [f"{name}/iterations:{n}/manual_time" for name, n in counts.items()], listed
    text = run("--help", OWN_MAIN="1")
    assert "--own_flag" in text and all(f"--tare_{flag}=" in text for flag in FLAGS.split())
    for flag in [*FLAGS.split(), "unknown"]:
        run(f"--tare_{flag}=", status=2)
    run("--benchmark_filter=absent", status=2)


def whole_run(folder):
    out, raw = folder / "out.json", folder / "samples.csv"
    console = run(f"--benchmark_out={out}", f"--tare_samples_out={raw}", status=1)
    whole = json.loads(out.read_text("utf-8"))
    rows = {row["tare_name"]: row for row in whole["benchmarks"]}
    assert {name: row["tare_status"] for name, row in rows.items()} == STATUSES, console
    has(whole["context"], CONTEXT)
    assert whole["context"]["tare_format"] == 1
    summary = {"outcome": "complete", "ok": len(OK), "failed": 2, "skipped": 2, "not_run": 0}
    assert summary.items() <= whole["tare_summary"].items()
    for row in rows.values():
        has(row, ROW)
    for row in map(rows.get, OK):
        has(row, FIGURES + " phases findings", "tare_")
        assert (
            0 < row["tare_median"] < 0.1 and row["tare_low"] <= row["tare_median"] <= row["tare_high"]
        )
        per_second = {"ns": 1e9, "us": 1e6}[row["time_unit"]]
        assert math.isclose(row["real_time"], row["tare_median"] * per_second, rel_tol=1e-6)
        assert row["cpu_time"] == row["real_time"]

    row = rows["plain"]
    has(row, RATES)
    assert (row["tare_samples"], row["shown"], row["unshown"], row["label"]) == (6, 6, 2, "labelled")
    assert (row["tare_mode"], row["tare_load"], row["tare_timer"]) == ("cold", "burst", "events")
    assert rows["typed<char, int>/1/2"]["time_unit"] == "us" and rows["looped/1"]["tare_mode"] == "hot"
    has(rows["phased"]["tare_phases"][0], f"name {FIGURES} {RATES}")
    has(rows["phased"]["tare_warm_up_phases"][0], "name first_call")
    has(rows["bad_idle"]["tare_findings"][0], "pitfall phase evidence remedy")
    assert rows["bad_idle"]["tare_findings"][0]["pitfall"] == "no_work"
    row = rows["skips"]
    assert row["skipped"] and row["tare_reason"] == row["skip_message"] == "on purpose"
    row = rows["bad_throws"]
    assert row["error_occurred"] and "on purpose" in row["error_message"] and row["real_time"] == 0

    lines = console.splitlines()
    heads = next(line for line in lines if line.startswith("Benchmark"))
    starts(heads.split(), "Benchmark Time ±95% Samples FLOP/s B/s MHz Mode")
    assert all(any(line.startswith(name) for line in lines) for name in STATUSES)
    assert "shown=6" in console and "unshown" not in console and "labelled" in console

    header, *samples = csv.reader(raw.read_text("utf-8").splitlines())
    starts(header, "name repetition phase index seconds")
    own = [sample for sample in samples if sample[0] == "plain"]
    assert [sample[1:4] for sample in own] == [["0", "", str(index)] for index in range(6)]
    assert all(0 < float(sample[4]) < 0.1 for sample in own)
    assert any(sample[:3] == ["phased", "0", "clear"] for sample in samples)


def flags(folder):
    for mode in "cold", "hot", "batch", "graph":
        assert plain(f"--tare_mode={mode}")["tare_mode"] == mode
    for load in "burst", "sustained":
        assert plain(f"--tare_load={load}", "--tare_mode=batch")["tare_load"] == load
    assert plain("--tare_precision=0.5")["tare_stop_reason"] == "precision"
    assert plain("--tare_precision=0", "--tare_max_time=0.02")["tare_stop_reason"] == "time"
    row = plain("--tare_samples=9", "--tare_device=0")
    assert (row["tare_samples"], row["tare_stop_reason"], row["tare_device"]) == (9, "count", 0)
    run(PLAIN, "--tare_device=999", status=1)
    run("--benchmark_filter=^(skips|too_large)/")

    out = folder / "out.csv"
    run(PLAIN, f"--benchmark_out={out}", "--benchmark_out_format=csv")
    header, record = csv.reader(out.read_text("utf-8").splitlines())
    starts(header, COLUMNS)
    assert json.loads(record[header.index("counters")]) == {"shown": 6, "unshown": 2}

    whole = report("--benchmark_filter=^added/", "--benchmark_repetitions=2", OWN_MAIN="1")
    assert whole["context"]["commit"] == "abc"
    assert {(row["tare_name"], row["tare_status"]) for row in whole["benchmarks"]} == {
        ("added/7", "ok")
    }
    assert [row.get("aggregate_name") for row in whole["benchmarks"][:4]] == [
        None,
        None,
        "mean",
        "median",
    ]


without_a_card()
run(PLAIN)  # without a card, this fails with the program's own message
with tempfile.TemporaryDirectory() as temporary:
    whole_run(Path(temporary))
    flags(Path(temporary))
