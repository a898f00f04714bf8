"""Stands in for a Google Benchmark program. A test writes a script that calls `main`."""

import json
import re
import sys
from pathlib import Path


def main(rows, status=0):
    """`rows` has each name's microseconds, or the message with which it fails."""
    flags = dict(word.partition("=")[::2] for word in sys.argv[1:])
    with Path("calls").open("a") as calls:
        print(json.dumps(sys.argv), file=calls)
    entries = [
        {"name": name, "run_name": name, "time_unit": "us", "real_time": value}
        | ({"error_occurred": True, "error_message": value} if isinstance(value, str) else {})
        for name, value in rows.items()
        if re.search(flags.get("--benchmark_filter", ""), name)
    ]
    Path(flags["--benchmark_out"]).write_text(json.dumps({"context": {}, "benchmarks": entries}))
    sys.exit(status)
