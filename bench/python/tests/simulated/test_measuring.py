import itertools
import json
import math
import signal
import statistics
import subprocess
import sys
import threading
import traceback
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest
import simulated
from stand_ins import spin

import tare


def about(microseconds):
    return pytest.approx(1e-6 * microseconds, abs=0.2e-6)


def pitfalls(result):
    return [each.pitfall for each in result.findings]


def costing(host, gpu):
    def body():
        simulated.busy_host(host)
        simulated.spin(0, gpu)

    return body


def test_a_result_is_in_seconds_and_prints_as_in_cpp():
    r = tare.measure(spin(20), bytes=4000, samples=12)
    assert (r.median, r.mean, r.findings, len(r.samples)) == (about(20.9), about(20.9), [], 12)
    assert r.interval[0] <= r.median <= r.interval[1]
    assert r.bytes_per_second == pytest.approx(4000 / r.median)
    assert r.flops_per_second is None
    assert "cold, burst, gated; 12 samples" in str(r)
    assert "| Time |" in r._repr_markdown_()


def test_a_body_that_launches_nothing_has_no_time():
    r = tare.measure(lambda: None)
    assert (r.valid, pitfalls(r)) == (False, ["no_work"])
    with pytest.raises(tare.Error, match="no valid time"):
        _ = r.median


def test_setup_is_off_the_clock():
    assert tare.measure(spin(20), setup=spin(300)).median == about(20.9)


def test_compare_and_rank_give_verdicts():
    assert tare.compare(spin(50), spin(40)).verdict == "faster"
    ranked = tare.rank({"slow": spin(50), "quick": spin(40), "empty": lambda: None})
    assert [each.name for each in ranked.entries] == ["quick", "slow", "empty"]
    assert (ranked.best.name, ranked["slow"].ratio) == ("quick", pytest.approx(50.9 / 40.9, abs=0.01))
    assert "no_work" in ranked["empty"].reason


def test_energy_is_refused_without_a_counter_or_with_a_setup():
    with pytest.raises(tare.Error, match="no energy counter"):
        tare.measure_energy(spin(2000))
    with pytest.raises(ValueError, match="no setup"):
        tare.measure_energy(spin(2000), setup=spin(1))


def test_a_report_saves_rows_and_keeps_names_as_text(tmp_path):
    rows = {"a<b>/n:1": tare.measure(spin(5)), "k": tare.rank({"x|y": spin(5), "z": spin(9)})}
    tare.report(rows).save(tmp_path / "out.json")
    saved = json.loads((tmp_path / "out.json").read_text())["benchmarks"]
    assert [row["tare_name"] for row in saved] == ["a<b>/n:1", "k/variant:x|y", "k/variant:z"]
    assert "<b>" not in tare.report(rows)._repr_markdown_().replace("\\<", "")
    with pytest.raises(TypeError, match="row 'a' is float"):
        tare.report({"a": 1.0})


@pytest.mark.parametrize("mode", ["cold", "hot", "batch"])
def test_an_ordinary_launch_cost_is_in_the_loop_and_a_large_one_is_an_alarm(mode):
    ordinary = tare.measure(costing(40, 3), mode=mode)
    assert (ordinary.findings, ordinary.loop) == ([], pytest.approx(43e-6, abs=3e-6))
    assert "host_bound" in str(tare.measure(costing(90, 3), mode=mode))
    assert "host_bound" not in str(tare.measure(costing(90, 3), mode=mode, accept="host_bound"))


def test_a_verdict_weighs_both_times_unless_a_basis_is_chosen():
    plain, fused = costing(14, 8), costing(27, 3)
    both = tare.compare(plain, fused)
    assert (both.verdict, both.loop_ratio) == ("unsure", pytest.approx(1.8, abs=0.1))
    assert tare.compare(plain, fused, basis="gpu").verdict == "faster"
    assert tare.compare(plain, fused, basis="loop").verdict == "slower"
    assert tare.measure(plain, setup=lambda: None).loop is None
    with pytest.raises(ValueError, match="both, gpu, loop"):
        tare.compare(plain, fused, basis="host")


@pytest.mark.parametrize("measuring", [tare.measure, tare.do_bench, lambda f: tare.compare(f, f)])
def test_an_exception_keeps_its_type_and_traceback(measuring):
    class Mine(Exception):
        pass

    calls = iter(range(5))

    def fails_late():
        simulated.spin(0, 5)
        if next(calls, None) is None:
            raise Mine

    with pytest.raises(Mine) as raised:
        measuring(fails_late)
    assert traceback.extract_tb(raised.tb)[-1].name == "fails_late"
    assert tare.measure(spin(5)).median == about(5.9)


def test_another_thread_runs_and_interrupts_while_a_graph_is_replayed(torch):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        tare.measure(lambda: torch.spin(5), mode="graph", samples=100_000)
    assert torch.cuda_stream == 0


def test_threads_take_turns():
    medians = []
    threads = [
        threading.Thread(target=lambda: medians.append(tare.measure(spin(7)).median)) for _ in range(4)
    ]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert medians == [about(7.9)] * 4


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"mod": "hot"}, TypeError, "no option 'mod'"),
        ({"mode": "warm"}, ValueError, "cold, hot, batch, graph"),
        ({"accept": ["leaks"]}, ValueError, '"leaks"'),
        ({"bytes": -1}, TypeError, "bytes must be an int"),
        ({"samples": 0}, tare.Error, "samples"),
        ({"device": 3}, tare.Error, "sees 1 GPU"),
        ({"stream": "main"}, TypeError, "__cuda_stream__"),
        ({"setup": spin(1), "mode": "graph"}, ValueError, "back to back"),
        ({"operands": [[1.0]]}, TypeError, "tare.input"),
        ({"accept": True}, TypeError, "accept must be a list"),
        ({"device": 0.0}, TypeError, "device must be an int"),
        ({"inputs": 3}, TypeError, "list or a tuple"),
    ],
)
def test_a_wrong_option_is_named(options, error, cause):
    with pytest.raises(error, match=cause):
        tare.measure(spin(1), **options)


def test_a_value_in_place_of_a_body_is_refused():
    with pytest.raises(TypeError, match="lambda"):
        tare.measure(3.0)


def test_do_bench_gives_plain_milliseconds():
    want = pytest.approx(0.0209, abs=2e-4)
    for mode in "mean", "median":
        time = tare.do_bench(spin(20), return_mode=mode)
        assert (type(time), time) == (float, want)
    lengths = itertools.cycle([18, 19, 20, 21, 22])

    def varied():
        simulated.spin(0, next(lengths))

    ends = [tare.do_bench(varied, return_mode=mode) for mode in ("min", "max")]
    assert ends == pytest.approx([0.0189, 0.0229], abs=4e-4)
    quantiles = tare.do_bench(varied, 25, 100, None, (0.5, 0.1, 0.9))
    assert quantiles == pytest.approx([0.0209, 0.0189, 0.0229], abs=4e-4)
    assert tare.do_bench(spin(20), quantiles=[0.5]) == want
    assert statistics.median(tare.do_bench(spin(20), return_mode="all")) == want
    with pytest.raises(ValueError, match="return_mode"):
        tare.do_bench(spin(20), return_mode="best")


def test_do_bench_clears_gradients_before_each_call():
    weight = SimpleNamespace(grad=1)

    def backward():
        assert weight.grad is None
        weight.grad = simulated.spin(0, 5) or 1

    assert tare.do_bench(backward, grad_to_none=[weight]) == pytest.approx(0.0059, abs=2e-4)


def test_do_bench_warns_once_and_lets_no_empty_body_win():
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        times = [tare.do_bench(lambda: None, quantiles=(0.5, 0.2)) for _ in range(3)]
    assert times == [[math.inf] * 2] * 3
    assert [(each.category, each.filename) for each in seen] == [(tare.PitfallWarning, __file__)]
    assert str(seen[0].message).startswith("no_work")


def test_do_bench_warns_for_each_autotuner():
    def tune(self):
        return [tare.do_bench(lambda config=config: (self, config)) for config in range(3)]

    with pytest.warns(tare.PitfallWarning) as seen:
        for tuner in "first", "second":
            tune(tuner)
    assert len(seen) == 2


def test_a_program_may_end_while_a_daemon_thread_measures():
    code = """import threading, time, tare, stand_ins
threading.Thread(target=lambda: tare.measure(stand_ins.spin(5), samples=10**8), daemon=True).start()
time.sleep(0.2)"""
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=Path(__file__).parent, capture_output=True, timeout=20
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_operations_are_listed_unless_the_calls_are_not_watched():
    (kernel,) = tare.measure(spin(10)).operations
    assert ("spin_kernel" in kernel.name, kernel.kind, kernel.bytes) == (True, "kernel", 0)
    unwatched = tare.measure(spin(10), watch=False)
    assert (unwatched.operations, pitfalls(unwatched)) == ([], ["degraded"])
