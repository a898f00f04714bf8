import pytest

from synthetic import aggregate, finding, phase, row, run_of, stock, suite, untimed
from tare_report.compare import Verdict, compare
from tare_report.verdicts import as_markdown, as_text

PINNED = "transfer/direction:h2d/memory:pinned/bytes:1"


def uneven(mean):
    return row("a", extra=finding("uneven") | {"tare_mean": mean})


@pytest.fixture
def between(tmp_path):
    def comparison(old, new, threshold=0, **new_run):
        return compare(run_of(tmp_path, old), run_of(tmp_path, new, **new_run), threshold)

    return comparison


@pytest.mark.parametrize("seed", range(1, 6))
def test_variation_passes_and_a_planted_5_percent_is_caught_in_every_long_gpu_row(between, seed):
    for line in between(suite(0), suite(seed)).lines:
        is_small = abs(line.new.time.value / line.old.time.value - 1) <= 0.05
        assert line.verdict is Verdict.SAME or (line.verdict is Verdict.UNSURE and not is_small)
    lines = between(suite(0), suite(seed, slowdown=1.05)).lines
    planted = [line for line in lines if line.kind == "gpu" and line.old.time.value > 21e-6]
    assert len(planted) > 50
    assert {line.verdict for line in planted} == {Verdict.REGRESSION}


@pytest.mark.parametrize(
    ("old", "new", "verdict", "status"),
    [
        (row("a", 20e-6, width=0.02), row("a", 21e-6, width=0.02), Verdict.REGRESSION, 1),
        (row("a", 2e-6), row("a", 2.25e-6), Verdict.SAME, 0),
        (row("a", 2.24e-6), row("a", 2.77e-6), Verdict.UNSURE, 0),
        (stock("a", 100), stock("a", 146), Verdict.UNSURE, 0),
        (row("a", 1e-3), row("a", 1e-4, extra=finding("less_work")), Verdict.FAILED, 1),
        (row("a"), row("a", extra=finding("leak")), Verdict.FAILED, 1),
        (row("a"), row("a", extra=finding("leak", accepted=True)), Verdict.SAME, 0),
        (row("a", extra=finding("leak")), row("a", extra=finding("leak")), Verdict.SAME, 0),
        (row("a", extra={"tare_mean": 1e-4}), uneven(2.8e-4), Verdict.REGRESSION, 1),
        (uneven(2.8e-4), row("a", 1.1e-4, extra={"tare_mean": 1.1e-4}), Verdict.FASTER, 0),
        (uneven(2.4e-4), uneven(2.9e-4), Verdict.UNSURE, 0),
        (row("a", 12e-6, extra={"tare_spread": 0.7e-6}), row("a", 13e-6), Verdict.UNSURE, 0),
        (row("a", 12e-6), row("a", 13e-6, extra={"tare_spread": 0.7e-6}), Verdict.REGRESSION, 1),
        (stock("a", 0.005), stock("a", 0.05), Verdict.REGRESSION, 1),
        (row("a", 0), row("a", 5e-6), Verdict.REGRESSION, 1),
        (row("a", 1e-3), row("a", 0.9e-3), Verdict.FASTER, 0),
        (row("a", 1e-3, width=0.2), row("a", 1.1e-3), Verdict.UNSURE, 0),
        (row("a", 1e-3), row("a", 1.1e-3, gated=False), Verdict.REGRESSION, 1),
        (row(PINNED, 1e-3), row(PINNED, 1.03e-3), Verdict.SAME, 0),
        (row(PINNED, 1e-3), row(PINNED, 1.05e-3), Verdict.REGRESSION, 1),
        (row(PINNED, 23e-6), row(PINNED, 24.5e-6), Verdict.UNSURE, 0),
        (row("a"), untimed("a", "failed"), Verdict.FAILED, 1),
        (None, untimed("a", "failed"), Verdict.FAILED, 1),
        (untimed("a", "failed"), untimed("a", "failed"), Verdict.FAILED, 1),
        (untimed("a", "failed"), row("a"), Verdict.FIXED, 0),
        (row("a"), None, Verdict.MISSING, 1),
        (row("a"), untimed("a", "not_run"), Verdict.MISSING, 1),
        (row("a"), untimed("a", "skipped"), Verdict.MISSING, 1),
        (untimed("a", "skipped"), untimed("a", "skipped"), Verdict.SKIPPED, 0),
        (None, row("a"), Verdict.NEW, 0),
        (row("a"), row("a", mode="hot"), Verdict.REFUSED, 2),
        (row("a"), row("a", load="sustained"), Verdict.REFUSED, 2),
        (row("a"), row("a", timer="cupti"), Verdict.REFUSED, 2),
        (row("a", phases=[phase("p", 1e-4)]), aggregate("a", "median", 100), Verdict.SAME, 0),
    ],
)
def test_verdict_and_exit_status(between, old, new, verdict, status):
    comparison = between(*([row("steady"), *filter(None, [each])] for each in (old, new)))
    assert [line.verdict for line in comparison.lines] == [Verdict.SAME, verdict]
    assert comparison.conclusion[0] == status
    assert f"\n{verdict.value} " in as_text(comparison)


def test_the_threshold_lets_a_smaller_slowdown_pass(between):
    comparison = between([row("a", 1.0)], [row("a", 1.08)], threshold=0.1)
    assert (comparison.lines[0].verdict, comparison.conclusion[0]) == (Verdict.SLOWER, 0)


def test_a_slow_phase_is_caught_under_a_noisy_plan_and_a_lost_one_is_missing(between):
    old = [phase("plan", 1e-2, timer="host_clock"), phase("transform", 1e-4), phase("gone", 1e-5)]
    new = [phase("plan", 1.2e-2, timer="host_clock"), phase("transform", 1.05e-4)]
    lines = between([row("a", 1.011e-2, phases=old)], [row("a", 1.21e-2, phases=new)]).lines
    assert [(line.phase, line.kind, line.verdict) for line in lines] == [
        (None, "phases", Verdict.UNSURE),
        ("plan", "host", Verdict.UNSURE),
        ("transform", "gpu", Verdict.REGRESSION),
        ("gone", "", Verdict.MISSING),
    ]


@pytest.mark.parametrize(("seconds", "verdict"), [(91e-6, Verdict.UNSURE), (1e-4, Verdict.REGRESSION)])
def test_a_copy_between_other_phases_may_drift(between, seconds, verdict):
    old, new = ([row("a", t, phases=[phase("upload", t)])] for t in (81e-6, seconds))
    line = between(old, new).lines[1]
    assert (line.kind, line.verdict) == ("pcie_phase", verdict)


def test_an_early_end_and_nothing_to_compare_do_not_pass(between):
    assert between([row("a")], [row("a")], outcome="aborted").conclusion[0] == 1
    assert between([untimed("a", "skipped")], [row("a")]).conclusion[0] == 2


@pytest.mark.parametrize("write", [as_text, as_markdown])
def test_another_card_or_library_and_a_new_finding_are_shown_but_pass(between, write):
    new = [row("a", extra=finding("throttled"))]
    comparison = between([row("a")], new, tare_gpu_name="other", tare_cublas_version="9.9.9")
    assert comparison.conclusion[0] == 0
    for words in ("Card differs", "cuBLAS differs: was 1.2.3, is 9.9.9", "now throttled", "gpu ±"):
        assert words in write(comparison)


def test_a_count_saved_with_a_point_is_no_other_card(tmp_path):
    old, new = (run_of(tmp_path, [row("a")], tare_sm_count=count) for count in (132, 132.0))
    assert compare(old, new).warnings == []


def test_an_accepted_finding_neither_comes_nor_goes(between):
    accepted = [row("a", extra=finding("uneven", accepted=True))]
    warned = [row("a", extra=finding("uneven"))]
    for other in [row("a")], warned:
        assert "uneven" not in as_text(between(other, accepted)) + as_text(between(accepted, other))
    assert "was uneven" in as_text(between(warned, [row("a")]))


def test_names_and_messages_stay_text(between):
    comparison = between([row("a")], [untimed("`<b>|*x*", "failed", "one\n# two\x1b[2J\ud800")])
    assert r"| `` `<b>\|*x* `` | `one # two\x1b[2J\ud800` |" in as_markdown(comparison)
    assert r"`<b>|*x*  one # two\x1b[2J\ud800" in as_text(comparison)
