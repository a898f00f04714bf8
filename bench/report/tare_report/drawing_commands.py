"""The commands `html` and `plot`."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from .machine import fact
from .model import ReportError
from .plots import PLOTS, make_plots
from .read import read_run


def add_drawing_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    html = commands.add_parser("html", help="write one self-contained page, and print its path")
    html.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="several are overlaid")
    html.add_argument("-o", "--output", type=Path, help="default: the last result's path, with .html")
    html.set_defaults(action=_html)

    plot = commands.add_parser("plot", help="save one plot as an image, and print its path")
    plot.add_argument("name", choices=PLOTS, metavar="NAME", help=", ".join(PLOTS))
    plot.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="several are overlaid")
    plot.add_argument("-o", "--output", type=Path, required=True, help="ends in .png or .svg")
    plot.set_defaults(action=_plot)


def _save(path: Path, content: bytes, inputs: Sequence[Path]) -> None:
    try:
        if path.exists() and any(path.samefile(each) for each in inputs):
            raise ReportError(f"{path} is one of the results. Name another file with --output.")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise ReportError(f"{path} can't be written: {error.strerror}.") from error
    print(path)


def _html(arguments: argparse.Namespace) -> int:
    runs = [read_run(path) for path in arguments.results]
    from .page import render_page  # here, so that `compare` needs no matplotlib

    output = arguments.output or arguments.results[-1].with_suffix(".html")
    _save(output, render_page(runs).encode(), arguments.results)
    return 0


def _plot(arguments: argparse.Namespace) -> int:
    kind = arguments.output.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise ReportError(f"{arguments.output} should end in .png or .svg.")
    runs = [read_run(path) for path in arguments.results]
    plots = make_plots(runs)
    if arguments.name not in plots:
        names_with_rows = ", ".join(plots) or "none"
        raise ReportError(
            f"no row belongs in the plot {arguments.name}; there are rows for {names_with_rows}."
        )
    from .figures import plot_image

    names = [fact(run, "tare_gpu_name") for run in runs]
    if len(set(names)) < len(runs) or not all(names):
        names = [run.source for run in runs]
    _save(arguments.output, plot_image(plots[arguments.name], names, kind), arguments.results)
    return 0
