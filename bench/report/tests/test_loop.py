"""The loop in the regression checks. The noise is simulated at the sizes that a card shows."""

import random

import pytest

from synthetic import finding, phase, row, run_of
from tare_report.ab import alternate
from tare_report.compare import Verdict, compare
from tare_report.model import Estimate, Row, Run, Status, Timing
from tare_report.variation import compare_several
from tare_report.verdicts import as_text

# For each row, a call's microseconds on the GPU and on the host, and the noise of the GPU's loop.
PROGRAM = {
    **{f"compute/{i}": (20 * i, 3.5, 0.01) for i in range(1, 10)},
    **{f"memory/{i}": (20 * i, 3.5, 0.03) for i in range(1, 10)},
    **{f"launch/{i}": (1.4, 3.5, 0.01) for i in range(1, 4)},
    "balanced": (50, 45, 0.01),
    "host": (5, 40, 0.01),
    "hooked": (10, 200, 0.01),
}


def simulated(chance, names=(), hooks=1.0):
    """One process. `hooks` multiplies the host's time in the row `hooked`."""

    def noisy(microseconds, share):
        return 1e-6 * microseconds * chance.uniform(1 - share, 1 + share)

    rows = {}
    for name in sorted(names or PROGRAM):
        gpu, host, noise = PROGRAM[name]
        host *= hooks if name == "hooked" else 1
        enqueue, pace = (noisy(host, 0.3 if chance.random() < 0.1 else 0.15) for _ in range(2))
        timing = Timing(
            Estimate(1, 0.995, 1.005).scaled(noisy(gpu, 0.005)),
            timer="events",
            enqueue=enqueue,
            loop=Estimate(1, 1, 1).scaled(max(noisy(gpu + 1, noise), pace)),
        )
        rows[name] = Row(name, Status.OK, timing=timing, benchmark=name)
    return Run("made up", {}, rows)


def by_ab(chance, hooks):
    """A process takes half a second to start, and 20 ms for each row."""
    now = 0

    def runner(factor):
        def once(names, _):
            nonlocal now
            now += 0.5 + 0.02 * len(names or PROGRAM)
            return simulated(chance, names, factor)

        return once

    return alternate(runner(1), runner(hooks), compare_several, clock=lambda: now)


def by_files(chance, hooks):
    return compare_several(*([simulated(chance, (), h) for _ in range(25)] for h in (1, hooks)))


def by_one_file(chance, hooks):
    return compare(simulated(chance), simulated(chance, (), hooks))


@pytest.mark.parametrize("check", [by_ab, by_files, by_one_file])
def test_unchanged_code_passes_20_checks_of_20(check):
    assert [check(random.Random(seed), 1).conclusion[0] for seed in range(20)] == [0] * 20


@pytest.mark.parametrize(("check", "hooks"), [(by_ab, 1.21), (by_files, 1.21), (by_one_file, 2)])
def test_more_work_on_the_host_is_caught_in_its_row_alone(check, hooks):
    found = [
        (line.name, line.figure)
        for seed in range(20)
        for line in check(random.Random(seed), hooks).lines
        if line.verdict is Verdict.REGRESSION
    ]
    assert set(found) == {("hooked", "loop")}
    assert len(found) >= 18


def looped(time, loop, gated=True, **keys):
    """In microseconds."""
    return row("a", time / 1e6, gated=gated, extra={"tare_loop": loop and loop / 1e6, **keys})


@pytest.fixture(params=[1, 9], ids=["one file", "several"])
def between(request, tmp_path):
    def comparison(old, new, threshold=0):
        old, new = run_of(tmp_path, [old]), run_of(tmp_path, [new])
        if request.param == 1:
            return compare(old, new, threshold)
        return compare_several([old] * request.param, [new] * request.param, threshold)

    return comparison


@pytest.mark.parametrize(
    ("old", "new", "verdict", "figure"),
    [
        (looped(10, 200), looped(10, 204), Verdict.SAME, "time"),
        (looped(10, 200), looped(10, 400), Verdict.REGRESSION, "loop"),
        (looped(10, 200), looped(5, 400), Verdict.REGRESSION, "loop"),
        (looped(10, 200), looped(20, 50), Verdict.REGRESSION, "time"),
        (looped(10, 200), looped(10, 50), Verdict.FASTER, "loop"),
        (looped(100, 101), looped(100, 115), Verdict.REGRESSION, "loop"),
        (looped(100, 101), looped(93, 94), Verdict.FASTER, "time"),
        (looped(100, 101), looped(100, None), Verdict.SAME, "time"),
        (looped(10, 200), looped(190, 200, gated=False), Verdict.SAME, "loop"),
        (looped(190, 200, gated=False), looped(10, 200), Verdict.SAME, "loop"),
        (looped(190, 200, gated=False), looped(10, 400), Verdict.REGRESSION, "loop"),
        (looped(190, None, gated=False), looped(10, None), Verdict.UNSURE, "time"),
        (looped(100, 101), looped(50, 51, **finding("less_work")), Verdict.FAILED, "time"),
        (looped(100, 101), looped(50, None, **finding("leak")), Verdict.FAILED, "time"),
    ],
)
def test_the_worse_of_the_time_and_the_loop_decides(between, old, new, verdict, figure):
    comparison = between(old, new)
    assert [(line.verdict, line.figure) for line in comparison.lines] == [(verdict, figure)]
    assert comparison.conclusion[0] == (verdict in (Verdict.REGRESSION, Verdict.FAILED))


@pytest.mark.parametrize("gated", [True, False])
def test_every_fifth_call_ten_times_as_long_fails(between, gated):
    new = looped(100, 280, gated, tare_mean=280e-6, **finding("uneven"))
    assert between(looped(100, 100, gated, tare_mean=100e-6), new).conclusion[0] == 1


def test_the_note_names_the_loop_with_both_figures_and_the_threshold_is_of_the_loop(between):
    old, new = looped(10, 200), looped(10, 400)
    text = as_text(between(old, new))
    assert "200 µs  400 µs  +100.0%  host_loop ±" in text
    assert "by the loop 200 µs to 400 µs, time 10 µs to 10 µs" in text
    assert between(old, new, threshold=1.1).lines[0].verdict is Verdict.SLOWER


@pytest.mark.parametrize("time", [10, 5])
def test_a_large_change_of_the_loop_within_its_noise_is_neither_same_nor_a_gain(tmp_path, time):
    old, new = (run_of(tmp_path, [each]) for each in (looped(10, 200), looped(time, 242)))
    assert compare(old, new).lines[0].verdict is Verdict.UNSURE
    (line,) = compare_several([old] * 3, [new] * 3).lines
    assert (line.verdict, line.in_doubt) == (Verdict.UNSURE, True)


def test_loops_share_the_risk_of_a_false_alarm(tmp_path):
    def verdict(loop):
        old, new = ([run_of(tmp_path, [looped(time, loop)])] * 6 for time in (100, 102))
        return compare_several(old, new).lines[0].verdict

    assert (verdict(None), verdict(105)) == (Verdict.REGRESSION, Verdict.UNSURE)


def test_a_row_that_cannot_win_is_never_faster_nor_are_its_phases(between):
    old, new = (row("a", time, phases=[phase("p", time)]) for time in (1e-4, 5e-5))
    lines = between(old, new | {"tare_cannot_win": "It changes its input."}).lines
    assert [(line.verdict, line.in_doubt, line.note) for line in lines] == [
        (Verdict.UNSURE, False, "can't win: It changes its input.")
    ] * 2


def test_repetitions_give_their_median_loop_and_any_reason(tmp_path):
    rows = [looped(10, loop) for loop in (200, None, 900, 210)]
    rows[2]["tare_cannot_win"] = "It leaks."
    folded = run_of(tmp_path, rows).rows["a"]
    assert (folded.timing.loop.value, folded.cannot_win) == (210e-6, "It leaks.")
