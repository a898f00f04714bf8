"""With the real frameworks, on a card. Without those they are skipped, unless TARE_REQUIRE_GPU=1."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

import tare

try:
    import cupy
    import torch
    import triton
    import triton.language as tl

    torch.cuda.init()
except (ImportError, RuntimeError, AssertionError) as error:
    if os.environ.get("TARE_REQUIRE_GPU") == "1":
        raise
    pytest.skip(f"no card or no framework: {error}", allow_module_level=True)

MACHINE = {"imprecise", "drift", "throttled", "contended"}


def alarms(result):
    return [str(each) for each in result.findings if each.pitfall not in MACHINE]


def random(*shape, **options):
    return torch.randn(*shape, device="cuda", **options)


@triton.jit
def double(x, y, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + at, 2 * tl.load(x + at, at < n), at < n)


def test_modules_raise_no_alarm_and_reserve_no_more_memory():
    layer, x = torch.nn.Linear(512, 512, device="cuda"), random(8, 512)
    tare.measure(lambda: layer(x))
    reserved = torch.cuda.memory_reserved()
    assert [each for _ in range(20) for each in alarms(tare.measure(lambda: layer(x)))] == []
    assert torch.cuda.memory_reserved() == reserved


def test_streams_of_both_frameworks_give_the_same_time():
    x = random(1 << 22)
    want = pytest.approx(tare.measure(x.neg).median, rel=0.1)
    results = [tare.measure(x.neg, stream=each) for each in (torch.cuda.Stream(), cupy.cuda.Stream())]
    with torch.cuda.stream(torch.cuda.Stream()):
        results.append(tare.measure(x.neg))
    assert [(r.median, alarms(r)) for r in results] == [(want, [])] * 3


def test_a_backward_pass_is_timed_without_its_forward_pass():
    w, x, made = random(1024, 1024, requires_grad=True), random(1024, 1024), {}

    def forward():
        w.grad, made["loss"] = None, (x @ w).sum()

    backward = tare.measure(lambda: made["loss"].backward(), setup=forward)
    both = tare.measure(lambda: (forward(), made["loss"].backward()))
    assert 0.3 * both.median < backward.median < 0.8 * both.median
    assert not any("stray_work" in each or "synchronizes" in each for each in alarms(backward))


@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_leak_shows_through_a_warm_cache(framework):
    x = random(1 << 18) if framework == "torch" else cupy.ones(1 << 18, "float32")
    kept = [x + 1 for _ in range(1000)]
    kept.clear()
    assert "leak: device memory grows by 1 MiB" in str(tare.measure(lambda: kept.append(x + 1)))
    assert alarms(tare.measure(lambda: x + 1)) == []


def test_a_full_but_idle_cache_leaves_room_for_the_flush():
    x = random(1024)
    x.neg()
    torch.empty(torch.cuda.mem_get_info()[0] - (40 << 20), dtype=torch.int8, device="cuda")
    assert tare.measure(x.neg).valid


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.int32])
def test_tensors_are_operands(dtype):
    x = (9 * random(64, 64)).to(dtype)
    y = torch.empty_like(x)
    operands = [tare.input(x), tare.output(y, expect=x.cpu())]
    assert alarms(tare.measure(lambda: y.copy_(x), operands=operands)) == []
    assert not tare.measure(lambda: y[1:].copy_(x[1:]), operands=operands).valid


def test_cupy_arrays_and_parameters_are_operands():
    x, y, w = cupy.arange(4096.0), cupy.empty(4096), random(9, requires_grad=True)
    operands = [tare.input(x), tare.input(w), tare.output(y, expect=x * x)]
    assert alarms(tare.measure(lambda: cupy.multiply(x, x, out=y), operands=operands)) == []


def test_a_graph_has_cold_inputs_if_they_are_given():
    x, y = random(1 << 21), torch.empty(1 << 21, device="cuda")
    hot = tare.measure(lambda: torch.neg(x, out=y), mode="graph")
    cold = tare.measure(lambda x: torch.neg(x, out=y), mode="graph", inputs=[x])
    assert cold.median > 1.15 * hot.median


def test_a_graph_may_draw_random_numbers_and_allocate():
    x = random(1 << 22)

    def body():
        return torch.nn.functional.dropout(x + 1)

    batch = tare.measure(body, mode="batch")
    reserved = torch.cuda.memory_reserved()
    for _ in range(5):
        graph = tare.measure(body, mode="graph")
    assert alarms(graph) == []
    assert 0.7 * batch.median < graph.median < 1.1 * batch.median
    assert torch.cuda.memory_reserved() <= reserved


def test_a_capture_that_fails_leaves_torch_usable():
    x = random(1 << 20)
    with pytest.raises(RuntimeError, match="captur"):
        tare.measure(lambda: torch.nn.functional.dropout(x).sum().item(), mode="graph")
    assert 0.4 < torch.rand(1000, device="cuda").mean().item() < 0.6
    assert tare.measure(lambda: torch.nn.functional.dropout(x), mode="graph").valid


def test_work_that_escapes_a_graph_is_refused():
    x, y, other = random(1 << 22), random(1 << 22), torch.cuda.Stream()

    def body():
        x.neg_()
        with torch.cuda.stream(other):
            y.neg_()

    with pytest.raises(tare.Error, match="escapes the capture"):
        tare.measure(body, mode="graph")


def test_a_graph_holds_a_cupy_kernel():
    x = cupy.ones(1 << 20)
    assert tare.measure(lambda: cupy.negative(x, out=x), mode="graph").median > 1e-6


def test_an_autotuner_takes_do_bench_and_passes_over_its_own_errors():
    x, y = random(1 << 22), random(1 << 22)
    blocks = [(32, 1), (1024, 4), (1024, 64)]  # the last has too many threads
    configs = [triton.Config({"BLOCK": block}, num_warps=warps) for block, warps in blocks]
    tuned = triton.autotune(configs, key=["n"], do_bench=tare.do_bench)(double)
    tuned[lambda meta: (x.numel() // meta["BLOCK"],)](x, y, x.numel())
    assert tuned.best_config == configs[1]


def test_ctrl_c_ends_a_measurement_of_long_calls():
    x = random(8192, 8192)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would ignore it
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    began = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        tare.measure(lambda: x @ x, samples=1000)
    assert time.monotonic() - began < 2


def test_energy_is_that_of_a_busy_card():
    x = random(4096, 4096, dtype=torch.bfloat16)
    used = tare.measure_energy(lambda: x @ x, max_time=1.2)
    assert used.watts > 1.5 * used.idle_watts


def test_a_result_names_what_ran_and_the_call_that_waits():
    x = random(1 << 20)
    r = tare.measure(lambda: x.sum().item())
    assert "reduce_kernel" in str(r)
    assert [(each.kind, each.bytes) for each in r.operations][-1] == ("copy", 4)
    assert any("waits for the GPU in cuda" in each for each in alarms(r))
    for body in (
        lambda: x.sum().item(),
        lambda: x[:9].cpu(),
        lambda: (x.neg(), torch.cuda.synchronize()),
    ):
        line = f" at {__file__}:{body.__code__.co_firstlineno},"
        assert any(line in each for each in alarms(tare.measure(body, samples=5)))


def test_a_conjugated_reference_counts_as_it_reads():
    x = random(4096, dtype=torch.complex64)
    y = torch.empty_like(x)
    operands = [tare.input(x), tare.output(y, expect=x.conj())]
    assert tare.measure(lambda: torch.conj_physical(x, out=y), operands=operands).valid
    assert not tare.measure(lambda: y.copy_(x), operands=operands).valid
    with pytest.raises(ValueError, match="conjugated"):
        tare.output(y.conj())


def test_a_ranking_lists_a_configuration_that_triton_refuses():
    x, y = random(1 << 20), random(1 << 20)
    ranked = tare.rank(
        {f"{n} warps": lambda n=n: double[(1024,)](x, y, len(x), 1024, num_warps=n) for n in (64, 4)}
    )
    assert (ranked.best.name, ranked["64 warps"].reason[:14]) == ("4 warps", "OutOfResources")


def test_an_isolated_ranking_outlives_a_fault_an_abort_and_an_endless_kernel():
    from crashing import candidates

    x = random(8)
    ranked = tare.rank(candidates, isolate=True, timeout=2)
    reasons = {each.name: each.reason for each in ranked.entries}
    assert ranked.best.name == "short", ranked
    assert "illegal memory access" in reasons["fault"]
    assert ("Aborted" in reasons["abort"], "didn't end" in reasons["endless"]) == (True, True)
    assert (x * 0).sum().item() == 0


def test_the_fixture_measures(gpu_benchmark):
    x = random(1 << 24)
    assert gpu_benchmark(x.neg).median == pytest.approx(tare.measure(x.neg).median, rel=0.05)


def test_inductor_times_its_kernels_with_tare(monkeypatch):
    from torch._inductor.runtime.benchmarking import benchmarker

    x = random(1024)
    monkeypatch.setattr(benchmarker, "benchmark_gpu", benchmarker.benchmark_gpu)
    tare.use_in_inductor()
    milliseconds = benchmarker.benchmark(x.neg, device="cuda", is_vetted_benchmarking=True)
    assert milliseconds == pytest.approx(1e3 * tare.measure(x.neg).median, abs=5e-4)


def test_jax_in_a_process_of_its_own():
    """Once JAX runs, all measurements are on its stream."""
    cases = Path(__file__).with_name("with_jax.py")
    sharing = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    subprocess.run(
        [sys.executable, "-m", "pytest", "-qp", "no:cacheprovider", cases], env=sharing, check=True
    )


def in_a_long_loop(body, calls):
    def once():
        torch.cuda.synchronize()
        began = time.perf_counter()
        for _ in range(calls):
            body()
        torch.cuda.synchronize()
        return (time.perf_counter() - began) / calls

    return sorted(once() for _ in range(5))[2]


def small_model():
    layers = [each for _ in range(24) for each in (torch.nn.Linear(256, 256), torch.nn.GELU())]
    return torch.nn.Sequential(*layers).cuda().requires_grad_(False), random(8, 256)


def test_a_model_that_the_host_holds_back_says_so_and_loses_to_its_graph():
    model, x = small_model()
    # A shared host changes its pace by half within a second, so each has a loop right after it.
    ratios = []
    for _ in range(9):
        eager = tare.measure(lambda: model(x))
        ratios.append(eager.loop / in_a_long_loop(lambda: model(x), 10))
    assert sorted(ratios)[4] == pytest.approx(1, rel=0.15)
    assert "host_bound" in str(eager)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(x)
    graphed = tare.compare(lambda: model(x), graph.replay)
    assert (graphed.verdict, graphed.loop_ratio < 0.5) == ("faster", True), graphed


def test_hooks_that_cost_only_the_host_are_slower():
    plain, x = small_model()
    hooked = torch.nn.Sequential(*plain)
    pause = 0.25 * in_a_long_loop(lambda: plain(x), 30)

    def hook(*_):
        end = time.perf_counter() + pause
        while time.perf_counter() < end:
            pass

    hooked.register_forward_pre_hook(hook)
    both = tare.compare(lambda: plain(x), lambda: hooked(x))
    assert (both.verdict, both.ratio) == ("slower", pytest.approx(1, abs=0.05)), both


def test_an_item_at_the_end_of_a_step_costs_what_it_does_in_a_loop():
    model, x = small_model()
    both = tare.compare(lambda: model(x).sum().item(), lambda: model(x).sum())
    assert 0.9 < both.ratio < 1.03, both


def test_a_fusion_that_is_quicker_on_the_gpu_and_slower_to_launch_is_no_clear_gain():
    x, y = random(1 << 17), random(1 << 17)

    def fused():
        out = torch.empty_like(x)
        tuned[lambda meta: (triton.cdiv(len(x), meta["BLOCK"]),)](x, out, len(x))

    tuned = triton.autotune([triton.Config({"BLOCK": b}) for b in (512, 1024)], key=["n"])(double)
    fused()
    both = tare.compare(lambda: torch.nn.functional.silu(x) * y, fused)
    assert (both.verdict, both.ratio < 0.8, both.loop_ratio > 1.1) == ("unsure", True, True), both
    assert alarms(both.baseline) + alarms(both.candidate) == []


def test_a_trace_has_each_kernel_of_a_body_that_waits():
    x = random(1 << 24)
    traced = tare.trace(lambda: x.sum().item())
    assert {"kernel", "copy"} <= {each.kind for each in traced.activities}
    assert traced.busy == pytest.approx(tare.measure(x.sum).median, abs=6e-6)


def test_pytorchs_profiler_works_after_an_explanation():
    x = random(1 << 26)

    def profiled():
        with torch.profiler.profile(acc_events=True) as profiler:
            x.neg()
            torch.cuda.synchronize()
        return 1e-6 * sum(
            each.self_device_time_total for each in profiler.key_averages() if each.key == "aten::neg"
        )

    why = tare.explain(x.neg)
    assert (why.limit, len(why.kernels)) == ("memory", 1), why
    assert profiled() == pytest.approx(why.median, rel=0.2)
    try:
        assert tare.explain(x.neg).median == pytest.approx(why.median, rel=0.05)
    except tare.Error as refusal:  # the profiler may have kept CUPTI
        assert "Another profiler" in str(refusal)


def test_inside_pytorchs_profiler_a_time_is_right_and_the_profiler_unharmed():
    x = random(1 << 26)
    with torch.profiler.profile(acc_events=True) as profiler:
        r = tare.measure(x.neg, samples=10)
    (neg,) = [each for each in profiler.key_averages() if each.key == "aten::neg"]
    assert 1e-6 * neg.self_device_time_total / neg.count == pytest.approx(r.median, rel=0.1)
    assert alarms(r) == [str(each) for each in r.findings if "a profiler has CUPTI" in each.evidence]
    assert (len(alarms(r)), r.operations) == (1, [])


def test_returned_tensors_are_compared_and_fusing_is_no_difference():
    g, u = torch.randn(2, 512, 4096, device="cuda", dtype=torch.bfloat16)
    a = torch.randn(1024, 1024, device="cuda")
    eager = lambda: torch.nn.functional.silu(g) * u  # noqa: E731

    def half_of_the_rows():
        out = torch.empty_like(a)
        torch.mul(a[:512], 2, out=out[:512])
        return out

    pairs = {
        (lambda: a * 2, half_of_the_rows): True,
        (eager, lambda: (torch.nn.functional.silu(g.float()) * u).bfloat16()): False,
        (eager, lambda: torch.nn.functional.gelu(g) * u): True,
        (lambda: a @ a, lambda: (a.T.double() @ a.T.double()).float().T): False,
        (lambda: a @ a, lambda: (a.half() @ a.half()).float()): True,
        (lambda: torch.rand_like(a), lambda: torch.rand_like(a)): False,
        (lambda: cupy.arange(9.0), lambda: cupy.arange(9.0)[::-1]): True,
    }
    for bodies, differ in pairs.items():
        c = tare.compare(*bodies, samples=3)
        assert ("different_result" in str(c), c.valid) == (differ, True), c


def test_a_write_past_a_tensor_is_found_and_its_neighbour_is_no_alarm():
    x = torch.randn(1024, device="cuda")
    y = torch.empty(1000, device="cuda")

    def writing(count):
        start = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(y.data_ptr(), 4 * count, y), 0)
        to = torch.as_tensor(cupy.ndarray(count, "float32", start), device="cuda")
        body = lambda: to.copy_(x[:count] * 2)  # noqa: E731
        return str(tare.measure(body, operands=[tare.input(x), tare.output(y)], samples=3))

    assert ("overrun" in writing(1000), "overrun" in writing(1003)) == (False, True)


@pytest.mark.parametrize("library", [torch, cupy])
def test_rotating_copies_keep_strides_and_alignment(library):
    whole = torch.randn(2048, 3 * 1024, device="cuda")
    whole = whole if library is torch else cupy.asarray(whole)
    seen = {}

    def layout(t):
        return (t.stride(), t.data_ptr() % 256) if library is torch else (t.strides, t.data.ptr % 256)

    def body(t):
        seen[id(t)] = t
        return t + 1

    for view in (whole[:, 1:1025], whole.T, library.broadcast_to(whole[:, :1], (2048, 8))):
        seen.clear()
        tare.measure(body, inputs=(view,), mode="batch", samples=3)
        assert len(seen) > 2
        assert all(layout(t) == layout(view) and bool((t == view).all()) for t in seen.values())
