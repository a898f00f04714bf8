"""The tables at the top of the page, and in the terminal."""

from pathlib import Path
from xml.etree import ElementTree

import pytest

from synthetic import (
    CALL,
    PRIME,
    SQUARE,
    collective,
    finding,
    row,
    run_of,
    summary_of,
    tuned,
    untimed,
    write,
)
from tare_report.cli import main
from tare_report.contents import page_plots
from tare_report.figures import panel_images
from tare_report.read import read_run

COPY = "transfer/direction:{}/memory:{}/bytes:{}"
RELEASED = Path(__file__).parent / "released" / "format-1.json"


def test_the_summary_gives_each_curve_at_its_largest_size(tmp_path):
    copies = [("d2d", "device", 2**30, 3e12), ("d2d", "device", 2**20, 5e12)]
    copies += [("h2d", "pinned", 1, 5e10), ("h2d", "pinned", 2, 2e10), ("h2d", "pageable", 1, 1e10)]
    rows = [row(COPY.format(*copy), 1, moved=rate) for *copy, rate in copies]
    counters = {"sustained_flops_per_second": 6e14, "ceiling_share": 0.7}
    rows += [
        row(SQUARE.format("bf16", 4), 1, 7.5e14),
        row(SQUARE.format("bf16", 8), 1, 7e14, extra=counters),
        row(SQUARE.format("bf16", 8).replace("op:nn", "op:nt"), 1, 8e14),
        untimed(SQUARE.format("bf16", 16), "failed"),
        row(SQUARE.format("fp64", 8), 1, 5e11, moved=1e12),
        row("launch/via:stream/kernels:100", 3e-4),
        row("launch/via:stream/kernels:1", 9e-6),
    ]
    assert summary_of(run_of(tmp_path, rows, tare_peak_bytes_per_second=4e12)) == [
        "Square GEMM|m = n = k|TFLOP/s|sustained|of peak",
        "BF16|8|700|600|70%",
        "FP64|8|0.5||",
        "Transfers|size|GB/s|of peak",
        "Device memory|1 GiB|3,000|75%",
        "Upload, pinned|2 B|20|",
        "Upload, pageable|1 B|10|",
        "Cost of a launch|kernels|time",
        "stream|100|3 µs",
    ]


def test_every_figure_of_a_real_runs_summary_is_written_in_its_plot():
    run = read_run(RELEASED)
    plots = page_plots([run])
    assert "others" not in plots
    drawn = {
        text
        for name in ("gemm", "fft", "transfers", "launch")
        for image, _ in panel_images(plots[name])
        for text in ElementTree.fromstring(image).itertext()
    }
    figures = {line.split("|")[2] for line in summary_of(run)}
    assert len(figures) == 3 + 20  # with the headings
    assert figures <= drawn


def test_overlaid_runs_stand_next_to_each_other(tmp_path):
    ways = ("stream", "graph")
    runs = [run_of(tmp_path, [row(f"launch/via:{via}/kernels:1", t) for via in ways]) for t in (1, 2)]
    assert summary_of(*runs)[1:] == [f"run {n} {via}|1|{n} s" for via in ways for n in (1, 2)]


def test_a_users_rows_have_no_summary_even_under_a_suites_name(tmp_path):
    assert summary_of(run_of(tmp_path, [row("launch/via:graph/kernels:1")], of_user=True)) == []


def test_a_curves_name_stays_text(tmp_path):
    assert summary_of(run_of(tmp_path, [row("launch/via:<i>/kernels:1", 1)]))[1] == "&lt;i&gt;|1|1 s"


def printed(capsys, path):
    assert main(["summary", str(path)]) == 0
    return capsys.readouterr().out


def test_the_terminal_has_the_pages_figures(capsys):
    tally, *lines = printed(capsys, RELEASED).splitlines()
    assert tally == f"{RELEASED}: 249 ok, 19 findings."
    on_page = [line.replace("|", " ").split() for line in summary_of(read_run(RELEASED))]
    assert [line.split() for line in lines if line] == on_page


def test_a_replay_gives_its_five_dearest_calls_and_the_total(tmp_path, capsys):
    rows = [row(CALL.format(m, "none"), 1, extra={"calls": m}) for m in (1, 2, 10, 3, 4, 5)]
    write(tmp_path / "replay.json", [*rows, untimed("replay/line:3", "skipped")])
    assert printed(capsys, tmp_path / "replay.json") == (
        "Where the GEMM time goes  time  share\n"
        "BF16 TN 10×4096×768       10 s    40%\n"
        "BF16 TN 5×4096×768         5 s    20%\n"
        "BF16 TN 4×4096×768         4 s    16%\n"
        "BF16 TN 3×4096×768         3 s    12%\n"
        "BF16 TN 2×4096×768         2 s   8.0%\n"
        "The program's GEMMs take 25 s in all. 1 row couldn't be replayed.\n\n"
    )


def test_tuning_gives_the_winners_first(tmp_path):
    rows = tuned(SQUARE.format("bf16", 2), {"default": 9, "tuned": 1}, ties=["default"])
    rows += tuned(PRIME.format(1021), {"1021": 6, "1024": 3})
    assert summary_of(run_of(tmp_path, rows)) == [
        "Faster: 1 of 2.",
        "What would be faster|speed-up|verdict",
        "FP32 C2C 1021 → 1024, batch 64|2×|faster",
        "BF16 NN 2×2×2|9×|no gain",
    ]


def test_a_name_cannot_steer_the_terminal(tmp_path, capsys):
    write(tmp_path / "odd.json", [row("launch/via:\x1b[2J/kernels:1", 1)])
    assert "\\x1b[2J" in printed(capsys, tmp_path / "odd.json")


def test_a_plot_may_begin_with_a_panel_that_is_not_in_the_summary(tmp_path):
    """On one rank, an all-reduce has a time but no bus bandwidth."""
    rows = [
        row(f"collectives/op:{op}/bytes:8/ranks:1", 1, extra={"bus_bytes_per_second": rate})
        for op, rate in (("all_reduce", 0), ("broadcast", 2e9))
    ]
    assert summary_of(run_of(tmp_path, rows))[1:] == ["broadcast, 1 rank|8 B|2"]


def test_padding_wins_though_two_larger_sizes_take_turns_in_first_place(tmp_path):
    rows = tuned(PRIME.format(1021), {"1021": 2, "1024": 1, "1080": 1.001}, ties=["1080"])
    rows += tuned(PRIME.format(1021), {"1021": 2, "1024": 1.001, "1080": 1}, ties=["1024"])
    assert summary_of(run_of(tmp_path, rows))[0] == "Faster: 1 of 1."


@pytest.mark.parametrize(("outcomes", "wins"), [("wwtww", 1), ("ttwtt", 0), ("wt", 0), ("tw", 0)])
def test_tuning_wins_only_if_it_did_in_most_repetitions(tmp_path, outcomes, wins):
    rows = []
    for outcome in outcomes:
        ties = ["default"] * (outcome == "t")
        rows += tuned(SQUARE.format("bf16", 2), {"default": 1.03, "tuned": 1}, ties)
    assert summary_of(run_of(tmp_path, rows))[0] == f"Faster: {wins} of 1."


def test_the_terminal_begins_with_what_went_wrong(tmp_path, capsys):
    path, failed = tmp_path / "run.json", untimed(SQUARE.format("bf16", 16), "failed")
    write(path, [row(SQUARE.format("bf16", 8), 1, 1e12, extra=finding("contended")), failed])
    assert printed(capsys, path).startswith(f"{path}: 1 ok, 1 failed, 1 finding.\n\nSquare GEMM")
    write(path, [failed], outcome="context_lost")
    assert printed(capsys, path) == f"{path}: 1 failed.\n\n{path} ended early (context lost).\n\n"


def test_each_overlaid_run_has_its_own_dearest_calls(tmp_path):
    runs = [run_of(tmp_path, [row(CALL.format(m, "none"), t) for m in range(1, 7)]) for t in (2, 1)]
    assert [line[:5] for line in summary_of(*runs)[2:]] == ["run 1"] * 5 + ["run 2"] * 5


def test_a_run_on_a_shared_card_leaves_another_runs_collectives_alone(tmp_path):
    shared = run_of(tmp_path, [collective("all_reduce", 2, 1024)], collectives_shared_cards="true")
    real = run_of(tmp_path, [collective("all_reduce", 8, 1024)])
    assert [line.split("|")[0] for line in summary_of(shared, real)[2:]] == [
        "run 2 all_reduce, 8 ranks"
    ]


@pytest.mark.parametrize("name", ["dot/type:fp32/n:{0}", "gemm/type:fp16/shape:{0}x{0}x{0}"])
def test_a_users_rows_with_a_suites_name_and_keys_get_their_own_plot(tmp_path, name):
    rows = [row(name.format(n), flops=n) for n in (8, 16)]
    assert list(page_plots([run_of(tmp_path, rows, of_user=True)])) == ["family-1"]


def test_a_copy_that_fits_in_l2_is_no_memory_roof(tmp_path):
    rows = [
        row(SQUARE.format("bf16", 8), 1, 1e12, 1e9),
        row(COPY.format("d2d", "device", 4096), 1, moved=6e9),
    ]
    run = run_of(tmp_path, rows, tare_l2_bytes=2**20, tare_peak_bytes_per_second=4e12)
    (roof,) = page_plots([run])["roofline"].panels[0].roofs
    assert (roof.bandwidth, roof.bandwidth_source) == (4, "rated")


def test_a_run_without_square_gemms_gives_its_best_shapes_and_its_ffts(tmp_path):
    skinny = "gemm/type:bf16/shape:skinny/op:nn/m:{}/n:16/k:64/batch:1"
    rows = [row(skinny.format(m), 1, rate * 1e12) for m, rate in ((8, 3), (16, 2))]
    rows += [row(PRIME.format(n), 1, rate * 1e12) for n, rate in ((127, 5), (1021, 4))]
    assert summary_of(run_of(tmp_path, rows)) == [
        "GEMM by shape|best shape|TFLOP/s",
        "BF16|8×16×64|3",
        "FFT by size class|length|TFLOP/s",
        "FP32, 1-D, prime|1021|4",
    ]


def test_each_type_of_each_run_has_its_curve_or_one_best_shape(tmp_path):
    skinny = "gemm/type:{}/shape:skinny/op:nn/m:{}/n:16/k:64/batch:1"
    plane = "fft/type:fp64/kind:c2c/place:out/class:pow2/rank:2/size:8x8/batch:2"
    many = [row(skinny.format("fp32", m), 1, m * 1e12) for m in range(1, 46)]
    mixed = [row(SQUARE.format("fp32", 8), 1, 1e12), many[0], row(skinny.format("fp16", 2), 1, 2e12)]
    mixed += [row(PRIME.format(127), 1, 3e12), row(plane, 1, 4e12)]
    assert summary_of(run_of(tmp_path, mixed), run_of(tmp_path, many))[2:] == [
        "GEMM by shape|best shape|TFLOP/s",
        "run 1 FP16|2×16×64|2",
        "run 2 FP32|45×16×64|45",
        "FFT by size class|best shape|length|TFLOP/s",
        "run 1 FP32, 1-D, prime||127|3",
        "run 1 FP64|8×8, batch 2||4",
    ]
