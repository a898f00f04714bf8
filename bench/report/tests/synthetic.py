"""Made-up result files. No figure here was measured."""

import json
import math
import random
import re

from tare_report.contents import page_plots
from tare_report.read import read_run
from tare_report.summary import render_summary

CONTEXT = {
    "tare_format": 1,
    "tare_version": "0.1.0",
    "tare_gpu_name": "SYNTHETIC card, not measured",
    "tare_gpu_uuid": "GPU-00000000-0000-0000-0000-000000000000",
    "tare_memory_bytes": 2**34,
    "tare_cublas_version": "1.2.3",
    "tare_command": "synthetic --benchmark_out=synthetic.json",
}


def phase(name, seconds, width=0.003, timer="events", gated=True, mode="cold", load="burst"):
    interval = {"median": seconds, "low": seconds * (1 - width), "high": seconds * (1 + width)}
    method = {"mode": mode, "load": load, "timer": timer, "gated": gated}
    return {"name": name, **interval, **method, "samples": 30, "sm_clock": 1e9}


def row(name, seconds=1e-4, flops=0, moved=0, phases=(), extra=None, **how):
    figures = {f"tare_{key}": value for key, value in phase(name, seconds, **how).items()}
    rates = {"flops_per_second": flops, "bytes_per_second": moved}
    return {
        **figures,
        **{key: amount / seconds for key, amount in rates.items() if amount},
        "run_type": "iteration",
        "tare_status": "ok",
        "tare_phases": list(phases),
        **(extra or {}),
    }


def untimed(name, status, reason="a reason"):
    return {"tare_name": name, "tare_status": status, "tare_reason": reason, "real_time": 0}


def stock(name, microseconds, **extra):
    return {
        "tare_name": name,
        "tare_status": "ok",
        "real_time": microseconds,
        "time_unit": "us",
        **extra,
    }


def aggregate(name, statistic, microseconds):
    method = {"tare_mode": "cold", "tare_load": "burst", "tare_timer": "events"}
    return stock(
        name, microseconds, run_type="aggregate", aggregate_name=statistic, repetitions=4, **method
    )


def finding(pitfall, text="Something was seen.", **more):
    seen = {"pitfall": pitfall, "phase": "", "evidence": text, "remedy": text}
    return {"tare_findings": [seen | more]}


def kernel_facts(name="scale", **more):
    launch = {"count": 1, "time": 1e-5, "grid": [132, 2, 1], "block": [256, 1, 1], "registers": 32}
    return {"name": name, "phase": "", **launch, "local_bytes": 0, "shared_bytes": 2048, **more}


def explained(limit="memory", **more):
    usual = {"sentence": f"Held by {limit}.", "busy": 9e-5, "causes": [], "kernels": [kernel_facts()]}
    return {"tare_explanation": {"limit": limit, **usual, "metrics": {}, **more}}


def metered(joules=0.03, **more):
    power = {"watts": 300, "watts_low": 290, "watts_high": 310, "idle_watts": 70}
    return {"tare_energy": {"joules": joules, **power, "time": 1e-4, **more}}


def document(rows, outcome="complete", of_user=False, **context):
    if not of_user:
        context["suites_arguments"] = ""
    content = {"context": CONTEXT | context, "benchmarks": rows, "tare_summary": {"outcome": outcome}}
    return json.dumps(content, indent=1)


def write(path, rows, **rest):
    path.write_text(document(rows, **rest))
    return path


def run_of(folder, rows, **rest):
    return read_run(write(folder / "synthetic.json", rows, **rest))


def summary_of(*runs):
    """The lines of the summary's tables, with bars between their cells."""
    lines = re.findall("<(?:tr|caption)>(.*?)</(?:tr|caption)>", render_summary(page_plots(runs), runs))
    return [re.sub("<.*?>", "", re.sub("</t[dh]>(?=.)", "|", line)) for line in lines]


CALL = "replay/type:bf16/op:tn/m:{}/n:4096/k:768/batch:1/with:{}"
SQUARE = "gemm/type:{0}/shape:square/op:nn/m:{1}/n:{1}/k:{1}/batch:1"
PRIME = "fft/type:fp32/kind:c2c/place:out/class:prime/rank:1/size:{}/batch:64"
LAYER = "linear/type:{}/op:tn/tokens:{}/out:4096/in:1024/batch:1"


def tuned(subject, times, ties=()):
    """A ranking of the variants in `times`. The best is always among the ties."""
    order = sorted(times, key=times.get)
    standings = {v: {"tare_rank": i, "tare_tie": i == 1 or v in ties} for i, v in enumerate(order, 1)}
    return [
        row(f"tune/{subject}/variant:{v}", t, 1e15, 1e9, extra=standings[v]) for v, t in times.items()
    ]


def collective(op, ranks, size):
    seconds = 1e-5 + size / 1e11
    counters = {"bus_bytes_per_second": size / seconds * 2 * (ranks - 1) / ranks, "skew": 2e-6}
    return row(f"collectives/op:{op}/ranks:{ranks}/bytes:{size}", seconds, moved=size, extra=counters)


def workloads():
    """A row for each plot that `suite` has none for."""
    return [
        row(CALL.format(768, "bias")),
        row(LAYER.format("bf16", 1)),
        *tuned(SQUARE.format("bf16", 512), {"default": 2, "tuned": 1}),
        row("fft_length/type:fp32/n:1000", moved=1e8),
        collective("all_reduce", 2, 1024),
    ]


def suite(seed=0, slowdown=1.0):
    """One run of every family, with the variation that `compare` has to bear."""
    chance = random.Random(seed)
    rows = []

    def vary(seconds, share=0.009, least=0.2e-6):
        return seconds + chance.uniform(-1, 1) * max(share * seconds, least)

    def kernel(name, flops, moved, peak):
        seconds = vary(3e-6 + flops / peak + moved / 1e12)
        rows.append(row(name, seconds * (slowdown if seconds > 20e-6 else 1), flops, moved))

    for step, kind in enumerate(["fp64", "fp32", "tf32", "fp16", "bf16", "fp8"]):
        shapes = [("square", n, n, n, 1) for n in (256, 512, 1024, 2048, 4096, 8192)]
        shapes += [
            ("skinny", 4096, 16, 4096, 1),
            ("skinny", 256, 256, 32768, 1),
            ("batched", 64, 64, 64, 4096),
        ]
        for shape, m, n, k, batch in shapes:
            for op in ["tn"] if kind == "fp8" else ["nn", "nt", "tt"] if n == 4096 else ["nn"]:
                name = f"gemm/type:{kind}/shape:{shape}/op:{op}/m:{m}/n:{n}/k:{k}/batch:{batch}"
                kernel(name, 2 * m * n * k * batch, 4 * (m * n + n * k + m * k) * batch, 1e13 * 2**step)
    sizes = {
        "pow2": ["64", "4096", "1048576", "512x512"],
        "smooth": ["120", "44100"],
        "prime": ["127", "65537"],
    }
    for cost, (group, members) in enumerate(sizes.items(), 1):
        for size in members:
            points = math.prod(map(int, size.split("x")))
            batch, rank = 2**24 // points, size.count("x") + 1
            for kind in ["c2c", "r2c", "c2r"] if group == "pow2" else ["c2c"]:
                name = f"fft/type:fp32/kind:{kind}/place:out/class:{group}"
                name += f"/rank:{rank}/size:{size}/batch:{batch}"
                kernel(name, 5 * 2**24 * math.log2(points), 2**28, 1e13 / cost**2)
    for size in (2**12, 2**16, 2**20, 2**24, 2**28):
        kernel(f"axpy/type:fp32/n:{size}", 2 * size, 12 * size, 1e13)
        kernel(f"transfer/direction:d2d/memory:device/bytes:{size}", 0, 2 * size, 1)
        for way in ("h2d", "d2h"):
            name = f"transfer/direction:{way}/memory:{{}}/bytes:{size}"
            rows.append(
                row(name.format("pinned"), vary(5e-6 + size / 2e10, 0.015), moved=size, width=0.01)
            )
            rows.append(
                row(
                    name.format("pageable"),
                    vary(2e-5 + size / 5e9, 0.15),
                    moved=size,
                    gated=False,
                    width=0.2,
                )
            )
    for via, each in (("stream", 3e-6), ("graph", 1e-6)):
        for n in (1, 10, 100):
            rows.append(
                row(f"launch/via:{via}/kernels:{n}", vary(5e-6 + each * n, 0.15), timer="host_clock")
            )
    parts = [phase("plan", vary(1e-3, 0.15), 0.2, "host_clock"), phase("upload", vary(1e-4, 0.07))]
    parts.append(phase("forward", vary(3e-5) * slowdown))
    rows.append(row("convolution/type:fp32/n:64", sum(part["median"] for part in parts), phases=parts))
    return rows
