"""Explanations and energy, from the file to the page's tables."""

import html
import re

import pytest

from synthetic import explained, finding, kernel_facts, metered, phase, row, run_of, untimed
from tare_report.model import ReportError
from tare_report.table import render_tables


@pytest.fixture
def tables(tmp_path):
    return lambda *rows: render_tables([run_of(tmp_path, list(rows))])


def words(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", re.sub("</?b>|</span>", "", markup))).split())


def test_only_a_table_with_such_rows_has_the_columns_and_every_line_fills_them(tables):
    _, plain, limited, both = tables(
        *(row(f"plain/{n}") for n in (1, 2)),
        row("limited/1"),
        row("limited/2", extra=explained(share=0.87, causes=["uncoalesced"])),
        row("both/1", phases=[phase("p", 1)], extra=explained(kernels=[]) | metered()),
        untimed("both/2", "failed"),
    ).split("<details open>")
    assert "Rate Method" in words(plain)
    assert 'class="details"' not in plain
    assert "Rate Limit Method" in words(limited)
    assert "memory 87% uncoalesced" in words(limited)
    assert "Rate Limit Energy Method" in words(both)
    assert "memory 30 mJ" in words(both)
    spans = [re.findall(r'<td(?: colspan="(\d)")?', line) for line in both.split("<tr")[2:]]
    assert [sum(int(span or 1) for span in line) for line in spans] == [7] * 4


def test_kernels_are_longest_first_under_their_traffic_and_the_metrics(tables):
    kernels = [
        kernel_facts("short", dram_bytes=1e6),
        kernel_facts("long", time=2e-3, dram_bytes=2e6, l2_hit_rate=0, phase="forward"),
    ]
    extra = explained(kernels=kernels, declared_bytes=2e6, metrics={"a.sum": 1234567, "b": -0.5})
    assert words(tables(row("a", extra=extra))).endswith(
        "Held by memory. 2 kernels, 2 metrics GPU busy: 90 µs. The kernels' DRAM traffic: 3 MB. "
        "Declared: 2 MB. Traffic over declared: 1.5×. a.sum : 1,234,567 b : -0.5 "
        "Kernel Phase Time Launches DRAM L2 hits Registers Local memory Shared memory Grid Block "
        "long forward 2 ms 1 2 MB 0% 32 0 B 2 KiB 132×2×1 256×1×1 "
        "short 10 µs 1 1 MB 32 0 B 2 KiB 132×2×1 256×1×1"
    )


def test_traffic_is_not_summed_unless_every_kernel_has_it(tables):
    extra = explained(kernels=[kernel_facts(dram_bytes=1), kernel_facts()], declared_bytes=8)
    assert "GPU busy: 90 µs. Declared: 8 B. Kernel" in words(tables(row("a", extra=extra)))


def test_energy_comes_with_its_intervals_and_the_idle_power(tables):
    extra = metered(joules_low=0.029, joules_high=0.031, flops_per_joule=2e9, flops_per_joule_low=1e9)
    assert words(tables(row("a", extra=extra))).endswith(
        "Energy a call: 30 mJ (95%: 29 mJ to 31 mJ). Power: 300 W (95%: 290 W to 310 W). Idle: 70 W. "
        "Efficiency: 2 GFLOP/J (95%: 1 GFLOP/J to 2 GFLOP/J). A call under sustained load: 100 µs."
    )


def test_a_null_is_not_shown_as_zero(tables):
    kernel = dict.fromkeys(kernel_facts()) | {"name": "k", "grid": [2, None, 1]}
    extra = explained(share=None, busy=None, kernels=[kernel], metrics={"m": None})
    text = words(tables(row("a", extra=extra | metered(None, watts=None, time=None))))
    assert "memory cold" in text
    assert text.endswith("Idle: 70 W. 1 kernel, 1 metric m : unknown Kernel Grid k 2×?×1")


def test_the_repetition_with_the_median_time_is_shown(tables):
    text = words(tables(*(row("a", t, extra=explained(f"r{t}") | metered(t)) for t in (9, 1, 3, 2, 4))))
    assert "Held by r3. Energy a call: 3 J." in text


def test_every_word_from_the_file_stays_text_and_may_be_a_new_name(tables):
    odd = "<i>&lt;"
    extra = explained(odd, causes=[odd], kernels=[kernel_facts(odd, phase=odd)], metrics={odd: 1})
    text = words(tables(row("a", extra=extra | finding("light_load"))))
    assert text.count(odd) == 6
    assert "light_load" in text


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"tare_explanation": []}, 'tare_explanation of row "a" should be an object'),
        (explained(None), "limit should be text, but is missing"),
        (explained(share="87%"), "share should be a finite number"),
        (explained(causes=[1]), "causes should be a list of text"),
        (explained(metrics={"m": True}), "in metrics of .*, m should be a finite number"),
        (explained(kernels=[kernel_facts(sm_use=-1)]), "entry 1 of kernels .*, sm_use should be"),
        (explained(kernels=[kernel_facts(grid=[1, 1])]), "grid should be three whole numbers"),
        (explained(kernels=[kernel_facts(block=[1, "<i>", 1])]), "block should be three whole"),
        (metered(watts_low="low"), 'in tare_energy of row "a", watts_low should be'),
    ],
)
def test_a_malformed_value_is_named(tables, extra, message):
    with pytest.raises(ReportError, match=message):
        tables(row("a", extra=extra))
