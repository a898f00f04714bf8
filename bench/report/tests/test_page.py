import base64
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from sweeps import softmax, swept

from synthetic import finding, phase, row, run_of, suite, untimed, workloads
from tare_report import contents
from tare_report.chart import MOST_CATEGORIES, MOST_PANELS, Roof
from tare_report.draw import draw_panel
from tare_report.figures import panel_images
from tare_report.page import render_page
from tare_report.plots import PLOTS, make_plots

GEMM = "gemm/type:fp32/shape:square/op:nn/m:{0}/n:{0}/k:{0}/batch:1"


class Page(HTMLParser):
    def __init__(self, *runs):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(render_page(runs).encode().decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, tag, attribute):
        return [attrs.get(attribute) for name, attrs in self.tags if name == tag]

    def drawn_text(self):
        images = (base64.b64decode(source.partition(",")[2]) for source in self.values("img", "src"))
        return " ".join("".join(ElementTree.fromstring(image).itertext()) for image in images)


def test_the_page_stands_alone_with_a_tally_then_every_plot_and_row(tmp_path):
    rows = [
        *suite(),
        *workloads(),
        row("mine", extra=finding("drift", "It crept.")),
        untimed("bad", "failed", "It broke."),
    ]
    page = Page(run_of(tmp_path, rows, outcome="interrupted"))
    assert page.values("section", "id") == [*PLOTS, "findings", "rows", "machine"]
    order = ("1 failed", "1 finding", "ended early", "Layout NN", "It broke.", "It crept.")
    places = [page.text.index(words) for words in order]
    assert places == sorted(places)
    assert len(page.values("tbody", "id")) == len(rows)
    links = [attrs[key] for _, attrs in page.tags for key in ("src", "href") if key in attrs]
    assert all(link.startswith(("data:", "#")) for link in links)


def test_an_accepted_finding_is_no_warning(tmp_path):
    page = Page(run_of(tmp_path, [row("a", extra=finding("uneven", "It varied.", accepted=True))]))
    assert "there are no findings" in page.text
    assert "uneven" not in page.text


def test_names_and_messages_stay_text(tmp_path):
    odd = '<i>"$\\x$"&amp;'
    rows = [
        row(odd, phases=[phase(odd, 1e-5)], extra=finding(odd, odd) | {"label": odd}, mode=odd),
        untimed("b", "failed", odd),
        row("\0\ud800日本"),
    ]
    page = Page(run_of(tmp_path, rows, tare_gpu_name=odd, tare_command=odd))
    assert not page.values("i", "id")
    assert f"Phases: {odd}: time" in page.values("img", "alt")
    assert odd in page.text
    assert odd in page.drawn_text()


def test_families_axes_and_values_stay_text(tmp_path):
    odd = '_<i>"$\\x$&'
    axes = [{f"{odd}x": n, "variant": odd + v} for n in (1, 2) for v in "ab"]
    rows = [swept(odd, **each | {f"{odd}p": odd + p}) for each in axes for p in "cd"]
    rows[2] |= {"tare_baseline": rows[0]["tare_name"], "tare_ratio": 2, "tare_verdict": odd}
    page = Page(run_of(tmp_path, rows))
    assert not page.values("i", "id")
    assert json.loads(page.values("img", "data-marks")[0])[0][2] == rows[0]["tare_name"]
    for words in (f"{odd}x", f"{odd}b", f"{odd}p:{odd}c", f"speed-up over {odd}a"):
        assert words in page.drawn_text()


def test_a_family_comes_first_with_its_rate_speed_up_and_time(tmp_path):
    plots = contents.page_plots([run_of(tmp_path, [*suite(), *workloads(), row("lone"), *softmax()])])
    assert list(plots) == ["family-1", *PLOTS]
    assert [panel.quantity for panel in plots["family-1"].panels[::2]] == [
        "GB/s",
        "speed-up over naive",
        "time",
    ]
    assert plots["others"].panels[0].categories == ["lone"]


def test_a_family_that_borrows_a_suites_name_is_the_users(tmp_path):
    rows = [swept("axpy", moved=8, type="fp32", n=n, variant=v) for n in (1, 2) for v in "ab"]
    assert [plot.title for plot in contents.page_plots([run_of(tmp_path, rows)]).values()] == ["axpy"]


def test_families_past_the_pages_limit_are_listed_with_the_other_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(contents, "MOST_FAMILY_PANELS", 1)
    plots = contents.page_plots([run_of(tmp_path, [row(f"{f}/{n}") for f in "ab" for n in (1, 2)])])
    assert plots["others"].panels[0].categories == ["b/1", "b/2"]
    assert "no room for: 1." in plots["others"].caption


@pytest.mark.parametrize(
    ("peak", "memory"),
    [(3e12, "3,000 GB/s (rated)"), (0, "100 GB/s (fastest row; the card may do more)")],
)
@pytest.mark.parametrize("name", ["gemm/type:fp32/shape:skinny/op:nn/m:{}", "mine{}"])
def test_without_copies_and_square_gemms_the_roofs_say_what_they_are(tmp_path, name, peak, memory):
    rows = [row(name.format(n), 1, flops=n * 1e12, moved=1e11) for n in (4, 2)]
    plot = make_plots([run_of(tmp_path, rows, tare_peak_bytes_per_second=peak)])["roofline"]
    axes = Figure().add_subplot()
    draw_panel(axes, plot.panels[0], {"gemm": "red", "other": "red"}, (0.1, 10))
    assert axes.texts[0].get_text() == f"{memory}\n4 TFLOP/s (fastest row; the card may do more)"
    places, heights = axes.lines[-1].get_data()
    assert (heights[0] / places[0], heights[2]) == pytest.approx((peak / 1e12 or 0.1, 4))


def test_runs_are_overlaid_in_one_panel(tmp_path):
    runs = [run_of(tmp_path, [row(GEMM.format(8), t, flops=1e12)], tare_version=str(t)) for t in (1, 2)]
    panel = make_plots(runs)["gemm"].panels[0]
    assert [(p.run, p.series, p.x, p.y.value) for p in panel.points] == [
        (0, "FP32", 8, 1),
        (1, "FP32", 8, 0.5),
    ]
    assert "run 2" in Page(*runs).drawn_text()


def test_the_roofline_has_the_largest_copy_that_fitted_and_the_best_gemm_as_ceilings(tmp_path):
    rows = [row(GEMM.format(n), 1, flops=n * 1e12, moved=1e11) for n in (4, 2)]
    rows += [row(f"transfer/direction:d2d/bytes:{n}", 1, moved=r * 1e12) for n, r in [(8, 3), (1, 5)]]
    rows.append(untimed("transfer/direction:d2d/bytes:64", "skipped"))
    (panel,) = make_plots([run_of(tmp_path, rows)])["roofline"].panels
    assert panel.roofs == [Roof(0, 3, 4)]
    assert [point.x for point in panel.points] == [40, 20]


def test_the_best_size_of_each_type_is_listed(tmp_path):
    rows = [row(GEMM.format(n), 1, flops=rate * 1e12) for n, rate in [(2, 1), (4, 5), (8, 3)]]
    best = make_plots([run_of(tmp_path, rows)])["gemm"].panels[1]
    assert [(point.x, point.y.value) for point in best.points] == [("FP32", 5)]


def test_transposed_gemms_stand_beside_the_usual_layout_of_their_size(tmp_path):
    names = [GEMM.format(4), GEMM.format(8), GEMM.format(8).replace("op:nn", "op:nt")]
    (panel,) = make_plots([run_of(tmp_path, [row(n, flops=1) for n in names])])["gemm-shapes"].panels
    assert panel.categories == ["8×8×8 NN", "8×8×8 NT"]


def test_a_small_batch_does_not_flatten_the_fft_curves(tmp_path):
    name = "fft/type:fp32/kind:c2c/place:out/class:pow2/rank:3/size:64x64x64/batch:{}"
    run = run_of(tmp_path, [row(name.format(n), 1, flops=n * 1e9) for n in (8192, 1)])
    plot = make_plots([run])["fft"]
    assert [[p.x for p in panel.points] for panel in plot.panels] == [
        [64**3],
        ["FP32 64×64×64, batch 1"],
    ]
    curves, smaller = (list(ElementTree.fromstring(i).itertext()) for i, _ in panel_images(plot, 1))
    assert "7" in curves
    assert "0.01" not in curves
    assert "batch 1" in smaller


@pytest.mark.parametrize(("ratio", "wider"), [(1.02, True), (2, False)])
def test_a_curve_that_another_would_hide_is_drawn_wider(tmp_path, ratio, wider):
    rows = [row(GEMM.format(8), flops=1), row(GEMM.format(8).replace("fp32", "tf32"), flops=ratio)]
    panel, axes = make_plots([run_of(tmp_path, rows)])["gemm"].panels[0], Figure().add_subplot()
    draw_panel(axes, panel, {"FP32": "red", "TF32": "blue"}, (1e-9, 1))
    under, over = (curve.lines[0].get_linewidth() for curve in axes.containers)
    assert (under > over) == wider


def test_a_rate_takes_its_interval_from_the_time(tmp_path):
    run = run_of(tmp_path, [row(GEMM.format(8), 1, flops=6e12, width=0.5)])
    rate = make_plots([run])["gemm"].panels[0].points[0].y
    assert (rate.low, rate.value, rate.high) == pytest.approx((4, 6, 12))


def test_every_point_of_every_plot_is_drawn_with_its_interval(tmp_path):
    for plot in make_plots([run_of(tmp_path, [*suite(), *workloads(), row("mine")])]).values():
        panel, axes = plot.panels[0], Figure().add_subplot()
        draw_panel(axes, panel, {p.series: "red" for p in panel.points}, (1e-9, 1e9))
        along = 0 if panel.categories else 1
        drawn = sorted(
            end[along] for bars in axes.collections for bar in bars.get_segments() for end in bar
        )
        assert drawn == pytest.approx(sorted(end for p in panel.points for end in (p.y.low, p.y.high)))


def test_zero_times_wide_intervals_and_borrowed_family_names_are_shown(tmp_path):
    page = Page(run_of(tmp_path, [row("empty", 0), row("gemm/256", width=1), row("fft/size:big")]))
    assert "0 ns" in page.text
    assert "gemm/256" in page.drawn_text()


def test_a_plot_of_too_many_rows_says_what_it_leaves_out(tmp_path):
    rows = [row(f"mine/{i}") for i in range(MOST_CATEGORIES * (MOST_PANELS + 1))]
    plot = make_plots([run_of(tmp_path, rows)])["others"]
    assert len(plot.panels) == MOST_PANELS
    assert f"first {MOST_PANELS} of {MOST_PANELS + 1}" in plot.note
