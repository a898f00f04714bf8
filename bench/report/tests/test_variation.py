import math
import random
from itertools import combinations

import pytest

from synthetic import finding, phase, row, run_of, untimed
from tare_report.ab import alternate
from tare_report.compare import Verdict
from tare_report.model import Estimate, Row, Run, Status, Timing
from tare_report.shift import Shift
from tare_report.variation import compare_several


def run(**microseconds):
    def timed(name, seconds):
        timing = Timing(Estimate(1, 0.995, 1.005).scaled(seconds), timer="events")
        return Row(name, Status.OK, timing=timing, benchmark=name)

    return Run("made up", {}, {name: timed(name, time / 1e6) for name, time in microseconds.items()})


def check(time_of, slowdown=1.0, **options):
    """Each process takes 1.5 s of a made-up clock. Gives the comparison, and the time taken."""
    now = 0

    def runner(factor):
        def once(names, _):
            nonlocal now
            now += 1.5
            names = names or [f"r{i}" for i in range(24)]
            return run(**{name: factor * time_of(name, now) for name in sorted(names)})

        return once

    return alternate(runner(1), runner(slowdown), compare_several, clock=lambda: now, **options), now


@pytest.mark.parametrize("risk", [0.002, 0.02, 0.1])
def test_an_interval_is_as_narrow_as_its_risk_allows_over_all_orders(risk):
    def splits(count, old):
        times = [math.sqrt(i + 2) for i in range(count)]
        return [(a, [t for t in times if t not in a]) for a in combinations(times, old)]

    orders = [(a, b) for a in splits(5, 2) for b in splits(8, 4)]
    alarms = sum(Shift(groups).interval(risk).low > 0 for groups in orders)
    assert risk / 2 < alarms / len(orders) <= risk
    assert Shift(orders[0]).interval(0.001) is None


def test_the_interval_for_many_runs_continues_that_for_fewer():
    lows = [Shift([(range(n), range(n))]).interval(1e-4).low for n in (50, 51)]
    assert lows == pytest.approx([-12, -12], abs=1)


@pytest.mark.parametrize(
    ("old", "new", "threshold", "verdict"),
    [
        ([100] * 3, [100.5] * 3, 0, Verdict.SAME),
        ([2] * 9, [2.25] * 9, 0, Verdict.SAME),
        ([100] * 9, [102] * 9, 0, Verdict.REGRESSION),
        ([100] * 9, [102] * 9, 0.03, Verdict.SLOWER),
        ([100] * 9, [101] * 4 + [104] * 5, 0.03, Verdict.UNSURE),
        ([100] * 9, [98] * 9, 0, Verdict.FASTER),
        ([41] * 5 + [43.3] * 4, [43.3] * 9, 0, Verdict.UNSURE),
        ([41] * 2 + [43.3] * 8, [43.3] * 9 + [41], 0, Verdict.SAME),
        ([100] * 12, [103] * 11 + [1], 0, Verdict.REGRESSION),
        ([100] * 3, [102] * 3, 0, Verdict.UNSURE),
        ([100, 100, 109], [110] * 3, 0, Verdict.UNSURE),
        ([100], [110] * 3, 0, Verdict.REGRESSION),
    ],
)
def test_a_verdict_follows_the_variation_between_runs(old, new, threshold, verdict):
    comparison = compare_several([run(a=t) for t in old], [run(a=t) for t in new], threshold)
    assert [line.verdict for line in comparison.lines] == [verdict]
    assert bool(comparison.warnings) == (len(old) == 1)


@pytest.mark.parametrize("names", [(), ["a"]])
def test_a_row_is_compared_only_between_runs_of_the_same_rows(names):
    alone, second = [run(a=110)], [run(b=5, a=100)]
    line = compare_several(alone * 3 + second * 30, alone * 30 + second * 3, names=names).lines[0]
    assert (line.name, line.verdict, line.change) == ("a", Verdict.SAME, 0)


def test_the_risk_is_shared_among_the_rows():
    def first_of(count):
        others = {f"r{i}": 1 for i in range(count - 1)}
        return compare_several([run(a=100, **others)] * 6, [run(a=102, **others)] * 6).lines[0].verdict

    assert (first_of(1), first_of(24)) == (Verdict.REGRESSION, Verdict.UNSURE)


def test_phases_are_judged_and_one_odd_run_fails_or_refuses_its_row(tmp_path):
    def rows(seconds):
        return [row("a", phases=[phase("p", seconds)]), row("b"), row("c")]

    old, new = ([run_of(tmp_path, rows(seconds))] * 9 for seconds in (1e-4, 1.02e-4))
    odd = run_of(tmp_path, [untimed("b", "failed"), row("c", mode="hot")], tare_gpu_name="other")
    comparison = compare_several(old, [*new, odd])
    assert [line.verdict.name for line in comparison.lines] == [
        "SAME",
        "REGRESSION",
        "FAILED",
        "REFUSED",
    ]
    assert "Among the new runs: Card differs" in comparison.warnings[0]


@pytest.mark.parametrize("share", [0.2, 0.5])
def test_rows_in_two_clusters_raise_no_alarm(share):
    chance = random.Random(1)

    def time_of(*_):
        return (41.0 if chance.random() < share else 43.3) + chance.gauss(0, 0.1)

    checks = [check(time_of) for _ in range(10)]
    assert {comparison.conclusion[0] for comparison, _ in checks} == {0}
    assert max(seconds for _, seconds in checks) <= 60


@pytest.mark.parametrize(("slowdown", "verdict"), [(1, Verdict.SAME), (1.03, Verdict.REGRESSION)])
def test_3_percent_is_told_from_noise_and_drift(slowdown, verdict):
    chance = random.Random(1)
    comparison, _ = check(lambda _, now: 25 + now / 100 + chance.gauss(0, 0.1), slowdown)
    assert {line.verdict for line in comparison.lines} == {verdict}


def test_the_time_limit_leaves_rows_unsure_and_says_so():
    comparison, seconds = check(lambda *_: 100, 1.02, seconds=20)
    assert (seconds, comparison.conclusion[0]) == (18, 0)
    assert comparison.warnings == ["24 rows still in doubt after 20 s. Raise --time-limit."]


def test_a_row_is_repeated_with_its_namesake_and_by_its_benchmarks_name(tmp_path):
    asked = set()

    def runner(seconds):
        keys = [{"family_index": 0, "run_name": "a/x"}, {"family_index": 1, "tare_benchmark": "all"}]
        rows = [row("a", extra=keys[0]), row("a", seconds, extra=keys[1]), row("b")]
        return lambda names, _: asked.update(names) or run_of(tmp_path, rows)

    alternate(runner(1), runner(2), compare_several)
    assert asked == {"a/x", "all"}


@pytest.mark.parametrize(
    ("old_leaks", "new_leaks", "verdict"),
    [(0, 4, Verdict.FAILED), (0, 3, Verdict.SAME), (1, 4, Verdict.SAME)],
)
def test_a_fault_fails_if_every_new_run_has_it_and_no_old_one(tmp_path, old_leaks, new_leaks, verdict):
    def runs(leaks):
        return [
            run_of(tmp_path, [row("a", extra=finding("leak") if i < leaks else None)]) for i in range(4)
        ]

    assert [line.verdict for line in compare_several(runs(old_leaks), runs(new_leaks)).lines] == [
        verdict
    ]


def test_rare_slow_calls_are_a_regression_though_the_median_stays(tmp_path):
    def runs(mean, extra):
        means = [{"tare_mean": mean * (1 + i / 100)} for i in range(8)]
        return [run_of(tmp_path, [row("a", extra=extra | each)]) for each in means]

    steady, spiky = runs(1e-4, {}), runs(2.8e-4, finding("uneven"))
    (line,) = compare_several(steady, spiky).lines
    assert (line.verdict, line.note) == (Verdict.REGRESSION, "now uneven; by the mean")
    assert compare_several(spiky, spiky).conclusion[0] == 0
