import base64
import json
import math
from html.parser import HTMLParser
from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure
from sweeps import softmax, swept

from synthetic import SQUARE, finding, phase, row, run_of, suite, untimed, workloads
from tare_report import contents
from tare_report.chart import MOST_CATEGORIES, MOST_PANELS, Roof
from tare_report.draw import draw_panel
from tare_report.figures import panel_images, series_styles, span_of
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


def drawn(plot):
    """The axes of its first panel."""
    axes = Figure().add_subplot()
    draw_panel(axes, plot.panels[0], series_styles(plot), span_of(plot, plot.panels[0]))
    return axes


def test_the_page_stands_alone_with_a_tally_then_every_plot_and_row(tmp_path):
    rows = [
        *suite(),
        *workloads(),
        row("mine", extra=finding("drift", "It crept.")),
        untimed("bad", "failed", "It broke."),
    ]
    page = Page(run_of(tmp_path, rows, outcome="interrupted"))
    assert page.values("section", "id") == [*PLOTS, "findings", "rows", "machine"]
    order = ("1 failed", "1 finding", "ended early", "The layout is NN", "It broke.", "It crept.")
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
    for words in (f"{odd}x", f"{odd}p:{odd}c", f"speed-up over {odd}a"):
        assert words in page.drawn_text()
    assert f"■ {odd}b" in page.text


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
    assert [
        plot.title for plot in contents.page_plots([run_of(tmp_path, rows, of_user=True)]).values()
    ] == ["axpy"]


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
    axes = drawn(plot)
    assert axes.texts[0].get_text() == f"{memory}\n4 TFLOP/s (fastest row; the card may do more)"
    places, heights = axes.lines[0].get_data()
    assert (heights[0] / places[0], heights[2]) == pytest.approx((peak / 1e12 or 0.1, 4))


def test_runs_are_overlaid_in_one_panel(tmp_path):
    runs = [run_of(tmp_path, [row(GEMM.format(8), t, flops=1e12)], tare_version=str(t)) for t in (1, 2)]
    panel = make_plots(runs)["gemm"].panels[0]
    assert [(p.run, p.series, p.x, p.y.value) for p in panel.points] == [
        (0, "", 8, 1),
        (1, "", 8, 0.5),
    ]
    assert "2: 0.5" in Page(*runs).drawn_text()


def test_the_roofline_has_the_largest_copy_that_fitted_and_the_best_gemm_as_ceilings(tmp_path):
    rows = [row(GEMM.format(n), 1, flops=n * 1e12, moved=1e11) for n in (4, 2)]
    rows += [row(f"transfer/direction:d2d/bytes:{n}", 1, moved=r * 1e12) for n, r in [(8, 3), (1, 5)]]
    rows.append(untimed("transfer/direction:d2d/bytes:64", "skipped"))
    (panel,) = make_plots([run_of(tmp_path, rows)])["roofline"].panels
    assert panel.roofs == [Roof(0, 3, 4, "largest copy", "best GEMM of any shape")]
    assert [point.x for point in panel.points] == [40, 20]


def test_transposed_gemms_stand_beside_the_usual_layout_of_their_size(tmp_path):
    names = [GEMM.format(4), GEMM.format(8), GEMM.format(8).replace("op:nn", "op:nt")]
    (panel,) = make_plots([run_of(tmp_path, [row(n, flops=1) for n in names])])["gemm-shapes"].panels
    assert panel.categories == ["8×8×8 NN", "8×8×8 NT"]


def test_a_small_batch_does_not_flatten_the_fft_curves(tmp_path):
    name = "fft/type:fp32/kind:c2c/place:out/class:pow2/rank:1/size:4096/batch:{}"
    run = run_of(tmp_path, [row(name.format(n), 1, flops=n * 1e9) for n in (8192, 1)])
    panels = make_plots([run])["fft"].panels
    assert [[p.x for p in panel.points] for panel in panels] == [[4096], ["4096, batch 1"]]


def pixels(plot):
    """Where each panel's points are on a page, whose panels are at least 340 pixels wide."""
    for image, places in panel_images(plot):
        _, _, width, height = map(float, ElementTree.fromstring(image).get("viewBox").split())
        yield [(340 * x, 340 * height / width * y) for x, y in places]


def test_a_gemm_that_loses_a_tenth_shows_beside_a_type_thirty_times_as_fast(tmp_path):
    rates = {("fp32", 8): 45, ("fp32", 16): 50, ("fp8", 8): 10, ("fp8", 16): 1500}
    rows = [row(SQUARE.format(*key), 1, flops=rate * 1e12) for key, rate in rates.items()]
    (_, slower), (_, faster) = next(pixels(make_plots([run_of(tmp_path, rows)])["gemm"]))
    assert slower - faster > 12


def test_a_variant_that_loses_a_tenth_shows_over_any_range_of_sizes(tmp_path):
    rows = [swept("f", n * t, n=n, variant=v) for n in (1, 10**6) for v, t in (("a", 1), ("b", 1.1))]
    rows += [swept("f", 0.5, {"tare_cannot_win": "It leaks."}, n=1, variant="c")]
    (plot,) = contents.page_plots([run_of(tmp_path, rows)]).values()
    assert [point.y.value for point in plot.panels[-1].points] == pytest.approx([1, 1.1, 1, 1.1, 0.5])
    (_, a), (_, b), *_ = list(pixels(plot))[-1]
    assert a - b > 12


@pytest.mark.parametrize("sizes", [(1, 2, 4), ("x", "y")], ids=["curves", "list"])
def test_equal_times_do_not_hide_each_other(tmp_path, sizes):
    run = run_of(tmp_path, [swept("f", n=n, type=t) for n in sizes for t in "ab"])
    places = next(pixels(contents.page_plots([run, run])["family-1"]))
    assert len(places) == 4 * len(sizes)
    assert min(math.dist(*pair) for pair in combinations(places, 2)) > 4


def test_a_curve_goes_through_the_true_sizes_though_its_markers_move(tmp_path):
    rows = [swept("f", n, n=n, variant=v) for n in (1, 2) for v in "ab"]
    axes = drawn(contents.page_plots([run_of(tmp_path, rows)])["family-1"])
    assert [list(line.get_xdata()) for line in axes.lines if line.get_ls() == "-"] == [[1, 2]] * 2


@pytest.mark.parametrize(("slower", "shared"), [(1.5, True), (3, False)])
def test_panels_share_a_range_unless_one_would_be_squeezed(tmp_path, slower, shared):
    rows = [row(SQUARE.format(kind, 8), t, flops=1e12) for kind, t in (("fp16", 1), ("tf32", slower))]
    plot = make_plots([run_of(tmp_path, rows)])["gemm"]
    assert (span_of(plot, plot.panels[0]) == span_of(plot, plot.panels[1])) == shared


def test_a_legend_stands_once_for_all_of_a_plots_panels(tmp_path):
    page = Page(run_of(tmp_path, softmax()))
    assert page.values("p", "class").count("legend") == 1
    assert "● naive■ online▲ warp" in page.text
    assert "online" not in page.drawn_text()


def test_a_remedy_stands_once_for_all_of_its_rows(tmp_path):
    rows = [row(name, extra=finding("drift", f"{name} crept.", remedy="Wait.")) for name in "ab"]
    assert [Page(run_of(tmp_path, rows)).text.count(w) for w in ("crept.", "Wait.")] == [2, 1]


def test_a_rate_takes_its_interval_from_the_time(tmp_path):
    run = run_of(tmp_path, [row(GEMM.format(8), 1, flops=6e12, width=0.5)])
    rate = make_plots([run])["gemm"].panels[0].points[0].y
    assert (rate.low, rate.value, rate.high) == pytest.approx((4, 6, 12))


def test_every_point_of_every_plot_is_drawn_with_its_interval(tmp_path):
    for plot in make_plots([run_of(tmp_path, [*suite(), *workloads(), row("mine")])]).values():
        panel, axes = plot.panels[0], drawn(plot)
        along = 0 if panel.categories else 1
        bars = [bar for each in axes.containers for bar in each.lines[2][0].get_segments()]
        ends = sorted(end for p in panel.points for end in (p.y.low, p.y.high))
        assert sorted(end[along] for bar in bars for end in bar) == pytest.approx(ends)


def test_zero_times_wide_intervals_and_borrowed_family_names_are_shown(tmp_path):
    page = Page(
        run_of(tmp_path, [row("empty", 0), row("gemm/256", width=1), row("fft/size:big")], of_user=True)
    )
    assert "0 ns" in page.text
    assert "gemm/256" in page.drawn_text()


def test_a_plot_of_too_many_rows_says_what_it_leaves_out(tmp_path):
    rows = [row(f"mine/{i}") for i in range(MOST_CATEGORIES * (MOST_PANELS + 1))]
    plot = make_plots([run_of(tmp_path, rows)])["others"]
    assert len(plot.panels) == MOST_PANELS
    assert f"first {MOST_PANELS} of {MOST_PANELS + 1}" in plot.note
