"""The rows about a user's workload: their plots and their columns."""

import re
from html import unescape

import pytest

from synthetic import CALL, LAYER, PRIME, SQUARE, phase, row, run_of, tuned, untimed
from tare_report.contents import page_plots
from tare_report.fft_lengths import length_class
from tare_report.figures import panel_images
from tare_report.plots import make_plots
from tare_report.table import render_tables

COPY = "transfer/direction:{}/memory:{}/bytes:{}"
REPLAY = [
    row(CALL.format(8, "none"), 1),
    row(CALL.format(16, "beta+ld200,96,64"), 0.01, extra={"calls": 300}),
    row(CALL.format(32, "bias"), 5, extra={"calls": 0}),
    untimed("replay/line:17", "skipped"),
    untimed(CALL.format(64, "bias"), "failed"),
]
TUNED = [
    *tuned(SQUARE.format("bf16", 1), {"default": 1, "tuned": 2}),
    *tuned(SQUARE.format("bf16", 2), {"default": 9, "tuned": 1}, ties=["default"]),
    *tuned(CALL.format(3, "bias"), {"default": 3, "tuned": 2}),
    *tuned(LAYER.format("fp8", 4), {"default": 2, "tuned": 1}),
    *tuned(PRIME.format(1021), {"1021": 6, "1024": 3, "1029": 2}),
]


def cells(folder, rows, column):
    """The text of one column of the only table."""
    html = render_tables([run_of(folder, rows, tare_peak_bytes_per_second=2e12)])
    place = re.findall("<button>(.*?)<", html).index(column)
    lines = (re.findall("<td.*?>(.*?)</td>", body) for body in re.findall("<tbody>.*", html))
    return [unescape(re.sub("<.*?>", "", line[place].replace("<br>", "|"))) for line in lines]


def test_a_replay_lists_calls_times_median_largest_first_and_says_what_is_missing(tmp_path):
    plot = make_plots([run_of(tmp_path, REPLAY)])["replay"]
    assert [(p.x, p.y.value, p.remark) for p in plot.panels[0].points] == [
        ("BF16 TN 16×4096×768, beta+ld200,96,64", 3, "75%"),
        ("BF16 TN 8×4096×768", 1, "25%"),
    ]
    assert "no count (1 row). 2 rows couldn't be replayed." in plot.note
    ((image, _),) = panel_images(plot)
    assert all(text in image.decode() for text in (">3 s, 75%<", ">BF16 TN 16×4096×768,<"))
    assert cells(tmp_path, REPLAY[:2], "All calls") == ["1 s, 25%|no count", "3 s, 75%|300 calls"]


def test_a_replay_of_some_calls_is_not_given_as_the_whole_program(tmp_path):
    def note(calls):
        return make_plots([run_of(tmp_path, REPLAY[:2], suites_logged_calls=calls)])["replay"].note

    assert "301 of the program's 400 GEMMs were timed, and take 4 s." in note("400")
    assert "take 4 s in all" in note("301")


def test_padding_wins_only_where_its_row_says_so(tmp_path):
    for gains, series in ((0, "no gain"), (1, "faster")):
        rows = tuned(PRIME.format(1021), {"1021": 1, "1024": 0.978})
        rows = [each | {"padding_gains": gains} for each in rows]
        assert make_plots([run_of(tmp_path, rows)])["tune"].panels[0].points[0].series == series


def test_a_tuned_row_is_faster_only_if_it_won_and_the_default_is_no_tie(tmp_path):
    plot = make_plots([run_of(tmp_path, TUNED)])["tune"]
    gemms, ffts = sorted(plot.panels, key=lambda p: -len(p.points))
    assert plot.note == "Faster: 3 of 5."
    assert [(p.series, p.y.value) for p in gemms.points] == [
        ("faster", 2),
        ("faster", 1.5),
        ("no gain", 9),
        ("no gain", 0.5),
    ]
    assert [(p.x, p.y.value) for p in ffts.points] == [("FP32 C2C 1021 → 1029, batch 64", 3)]
    assert cells(tmp_path, TUNED[-3:], "Speed-up") == ["baseline|rank 3", "2×|rank 2", "3×|best"]


def test_a_gain_measured_in_pairs_goes_before_a_ratio_of_medians(tmp_path):
    default, best = tuned(SQUARE.format("bf16", 1), {"default": 2, "tuned": 1})
    best |= {"tare_baseline": default["tare_name"], "tare_ratio": 0.25}
    assert make_plots([run_of(tmp_path, [default, best])])["tune"].panels[0].points[0].y.value == 4


def test_tuned_rows_and_lengths_are_in_no_other_plot(tmp_path):
    lengths = [row(f"fft_length/type:fp32/n:{n}", flops=1, moved=1) for n in (1, 2)]
    assert list(page_plots([run_of(tmp_path, TUNED + lengths)])) == ["tune", "fft-lengths"]


@pytest.mark.parametrize("name", ["tune/n:{}", "replay/step:{}", "linear/tokens:{}/out:1/in:1"])
def test_a_users_family_of_the_same_name_stays_the_users(tmp_path, name):
    run = run_of(tmp_path, [row(name.format(n), extra={"calls": -1}) for n in (1, 2)], of_user=True)
    assert list(page_plots([run])) == ["family-1"]


@pytest.mark.parametrize("name", ["up", "up; fused", ""])
def test_a_layer_has_its_name_and_one_line_for_all_its_types(tmp_path, name):
    remarked = "; ".join(filter(None, [name, "71% of the ceiling of 1 PFLOP/s"]))
    extras = {"bf16": {"label": remarked, "ceiling_share": 0.71}, "fp8": {"label": name}}
    rows = [row(LAYER.format(t, n), extra=extras[t]) for n in (1, 8) for t in extras]
    panels = make_plots([run_of(tmp_path, rows)])["linear"].panels
    line = f"{name}, 4096×1024" if name else "4096×1024"
    assert [(p.title, p.categories) for p in panels] == [(f"Tokens: {n}", [line]) for n in (1, 8)]


def test_lengths_have_the_classes_of_the_suites():
    lengths = {
        "pow2": [1, 2, 1024],
        "smooth": [3, 7, 1000, 3**30],
        "prime": [11, 23, 1021, 65537, 10**17 + 3],
        "other": [22, 121, 561, 2047, 3215031751],
    }
    for name, members in lengths.items():
        assert {length_class(n) for n in members} == {name}


def test_each_types_error_is_below_its_bandwidth_and_many_dots_are_pixels(tmp_path):
    rows = [
        row(f"fft_length/type:{kind}/n:{n}", 1, moved=2e9, extra={"relative_error": error * (n > 1)})
        for kind, error, count in (("fp32", 1e-7, 500), ("fp64", 1e-16, 2))
        for n in range(1, count + 1)
    ]
    plot = make_plots([run_of(tmp_path, rows)])["fft-lengths"]
    assert plot.columns == 2
    assert [(p.title, len(p.points), p.points[0].y.value) for p in plot.panels] == [
        ("FP32", 500, 2),
        ("FP64", 2, 2),
        ("FP32", 499, 1e-7),
        ("FP64", 1, 1e-16),
    ]
    assert {p.x: p.series for p in plot.panels[0].points}[499] == "prime"
    assert b"<image" in next(panel_images(plot))[0]


def test_a_row_shows_its_share_of_the_peak_that_bounds_it(tmp_path):
    bound = {"ceiling_share": 0.8, "sustained_flops_per_second": 6e12}
    rows = [row(LAYER.format("bf16", n), 1, 8e12, 1e12, extra=e) for n, e in [(1, {}), (999, bound)]]
    assert cells(tmp_path, rows, "Rate") == ["8 TFLOP/s|1 TB/s", "8 TFLOP/s burst|6 TFLOP/s sustained"]
    assert cells(tmp_path, rows, "Of rated peak") == ["50% of bandwidth", "80% of compute"]


def test_only_bytes_of_device_memory_are_held_against_its_rating(tmp_path):
    rows = [
        row(COPY.format("d2d", "device", 1), 1, moved=1e12),
        row(COPY.format("h2d", "pinned", 1), 1, moved=1e12),
        row("convolution/type:fp32/n:8", 1, moved=1e12, phases=[phase("upload", 1)]),
        row("launch/via:graph/kernels:1", 1, moved=8),
        row("mine", 1, moved=8, extra={"ceiling_share": 1}),
    ]
    assert cells(tmp_path, rows[:2], "Of rated peak") == ["50% of bandwidth", ""]
    assert cells(tmp_path, rows[1:], "Rate") == ["1 TB/s", "1 TB/s", "", "8 B/s"]
    assert "rated" not in render_tables([run_of(tmp_path, rows[1:], tare_peak_bytes_per_second=2e12)])


def test_repetitions_give_the_median_of_a_counter(tmp_path):
    rows = [row("a", extra={"ceiling_share": share}) for share in (0.1, 0.9, 0.5)]
    assert run_of(tmp_path, rows).rows["a"].counters == {"ceiling_share": 0.5}


def test_a_row_that_cannot_win_is_no_gain_and_its_table_says_why(tmp_path):
    rows = tuned(SQUARE.format("bf16", 1), {"default": 4, "tuned": 2, "odd": 1})
    rows[2]["tare_cannot_win"] = "It <leaks>."
    run = run_of(tmp_path, rows)
    assert [(p.series, p.y.value) for p in make_plots([run])["tune"].panels[0].points] == [
        ("no gain", 2)
    ]
    assert cells(tmp_path, rows, "Speed-up")[2] == "can't win"
    assert "It &lt;leaks&gt;." in render_tables([run])


def test_the_table_has_the_loop_and_its_speed_up(tmp_path):
    against = {
        "tare_baseline": "f/1",
        "tare_ratio": 0.5,
        "tare_loop_ratio": 2,
        "tare_verdict": "slower",
    }
    rows = [
        row("f/1", extra={"tare_loop": 2e-4}),
        row("f/2", extra={"tare_loop": 4e-4, **against}),
        row("f/3"),
    ]
    assert cells(tmp_path, rows, "Loop") == ["200 µs", "400 µs", ""]
    assert cells(tmp_path, rows, "Speed-up")[1] == "2× (slower)|loop 0.5×"
