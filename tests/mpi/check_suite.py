"""Runs the collectives suite as two ranks: check_suite.py flags|rows COMMAND..."""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

part, *command = sys.argv[1:]


def run(*flags):
    done = subprocess.run([*command, *flags], capture_output=True, text=True, check=False)
    print(done.stdout, done.stderr)
    return done


if part == "flags":
    listed = run("--benchmark_list_tests", "--tare_axis=bytes=4096").stdout.splitlines()
    assert [line.split("/")[1:4] for line in listed] == [
        [f"op:{op}", "ranks:2", "bytes:4096"]
        for op in ("all_reduce", "all_gather", "reduce_scatter", "broadcast")
    ]
    refused = run("--tare_device=0")
    assert (refused.returncode, refused.stderr.count("can't take --tare_device")) == (2, 1)
else:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.json")
        done = run("--tare_axis=bytes=4,4100", "--tare_samples=3", f"--benchmark_out={out}")
        assert done.returncode == 0
        written = json.loads(out.read_text())
    rows = {(row["tare_axes"]["op"], row["tare_axes"]["bytes"]): row for row in written["benchmarks"]}
    assert rows["all_gather", 4]["tare_status"] == "skipped"  # less than a value for each rank
    for op, moved, factor in [
        ("all_reduce", 4100, 1),
        ("all_gather", 4096, 0.5),
        ("reduce_scatter", 4096, 0.5),
        ("broadcast", 4100, 1),
    ]:
        row = rows[op, 4100]
        assert "stray_work" not in [seen["pitfall"] for seen in row["tare_findings"]]
        assert math.isclose(row["bytes_per_second"] * row["tare_median"], moved, rel_tol=1e-4)
        assert math.isclose(row["bus_bytes_per_second"], factor * row["bytes_per_second"], rel_tol=1e-4)
    shared = written["context"]["collectives_shared_cards"] == "true"
    assert ("no measurement" in done.stderr) == shared
