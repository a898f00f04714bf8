import json
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from synthetic import CONTEXT, aggregate, row, untimed, write
from tare_report.cli import main
from tare_report.machine import fact
from tare_report.peaks import share_of_peak
from tare_report.read import read_run

ALL = ["0.json", "1.json", "2.json"]


def shard(index, rows, name=None, summary=None, **context):
    """Numbered from 0 in each shard, so that the indices collide."""
    names = list(dict.fromkeys(each["tare_name"] for each in rows))
    rows = [
        r | {"family_index": 0, "per_family_instance_index": names.index(r["tare_name"])} for r in rows
    ]
    own = {"tare_shard": index, "tare_shards": 3, "tare_shard_set": "abc", "host_name": f"node{index}"}
    content = {
        "context": CONTEXT | own | context,
        "benchmarks": rows,
        "tare_summary": {"outcome": "complete", "ok": len(names), **(summary or {})},
        "odd": index,
    }
    Path(name or f"{index}.json").write_text(json.dumps(content))


@pytest.fixture(autouse=True)
def shards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shard(0, [row("a/10"), row("a/1"), row("b/2")])
    shard(1, [row("a/2", extra={"mine": 7}), row("b/1")])
    shard(2, [])


def merge(*words):
    return main(["merge", *words, "-o", "all.json"])


def result():
    return json.loads(Path("all.json").read_text())


def test_the_merged_file_compares_like_an_unsharded_run(capsys):
    write(Path("whole.json"), [row(name) for name in ("a/1", "a/2", "a/10", "b/1", "b/2")])
    assert merge(*ALL) == 0
    assert capsys.readouterr() == ("all.json\n", "")
    assert main(["compare", "whole.json", "all.json"]) == 0
    out = capsys.readouterr().out
    assert "5 same" in out
    assert "Warning" not in out


def test_rows_are_renumbered_in_one_order_and_nothing_is_lost():
    merge(*reversed(ALL))
    backwards = result()
    merge(*ALL)
    assert result() == backwards
    keys = ("tare_name", "family_index", "per_family_instance_index", "tare_shard")
    assert [tuple(each[key] for key in keys) for each in result()["benchmarks"]] == [
        ("a/1", 0, 0, 0),
        ("a/2", 0, 1, 1),
        ("a/10", 0, 2, 0),
        ("b/1", 1, 0, 1),
        ("b/2", 1, 1, 0),
    ]
    assert result()["benchmarks"][1]["mine"] == 7
    kept = result()["context"]["tare_merged"]
    assert [(e["tare_file"], e["context"]["host_name"], e["odd"]) for e in kept][2] == (
        "2.json",
        "node2",
        2,
    )
    assert "tare_shard" not in result()["context"]
    assert fact(read_run(Path("all.json")), "host_name") == "node0, node1, node2"


def test_repetitions_stay_one_row_and_namesakes_stay_two():
    shard(2, [row("a/1", 1.0), row("a/1", 3.0), aggregate("a/1", "mean", 5)])
    merge(*ALL)
    rows = read_run(Path("all.json")).rows
    assert {rows[name].timing.time.value for name in ("a/1", "a/1/#2")} == {1e-4, 2.0}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tare_shard": 1}, "Shard 1 is repeated, in 1.json and 2.json"),
        ({"tare_shards": 4}, "number of shards differs: 4 in 2.json; 3 in 0.json, 1.json"),
        ({"tare_shard_set": "xyz"}, "xyz in 2.json; abc in 0.json, 1.json"),
        ({"tare_shard": None}, "2.json: it is no shard"),
        ({"tare_shard": 3}, "tare_shard should be below tare_shards, which is 3"),
        ({"tare_shard": 1.5}, "tare_shard should be a whole number"),
        ({"tare_shards": None}, "tare_shards should be a whole number"),
        ({"tare_devices": [{}]}, "tare_device should be a whole number"),
        ({"tare_merged": []}, "2.json: it is merged already"),
    ],
)
def test_no_flag_merges_files_that_are_not_one_run(capsys, change, cause):
    shard(2, [], **change)
    assert merge(*ALL, "--partial", "--mixed-cards") == 2
    assert cause in capsys.readouterr().err
    assert not Path("all.json").exists()


def test_every_unreadable_file_is_named(capsys):
    Path("0.json").write_text("")
    Path("1.json").write_text(Path("1.json").read_text().replace('"mine": 7', '"mine": 1e999'))
    assert merge(*ALL) == 2
    err = capsys.readouterr().err
    assert "0.json: it is empty" in err
    assert "1.json: its JSON is too deep, or has a number that is too large" in err


def test_a_missing_shard_needs_its_flag_and_is_still_told_of_later(capsys):
    for index in (0, 2):
        shard(index, [row(f"a/{index}")], tare_shards=10**12)
    missing = "shards 1, 3 to 999999999999 of 1000000000000"
    assert merge("0.json", "2.json", "--mixed-cards") == 2
    assert f"Missing: {missing}. --partial" in capsys.readouterr().err
    assert merge("0.json", "2.json", "--partial") == 0
    assert "Warning: Missing" in capsys.readouterr().err
    assert main(["compare", "all.json", "all.json"]) == 1
    assert f"it lacks {missing}" in capsys.readouterr().out


def test_a_shard_that_ended_early_needs_its_flag_and_decides_the_outcome(capsys):
    ending = {"outcome": "context_lost", "culprit": "c", "ok": 0, "failed": 1}
    shard(2, [untimed("c", "failed")], summary=ending)
    assert merge(*ALL) == 2
    assert "2.json ended early (context lost) in c." in capsys.readouterr().err
    assert merge(*ALL, "--partial") == 0
    assert result()["tare_summary"] == ending | {"ok": 5, "skipped": 0, "not_run": 0}


def test_another_kind_of_card_needs_its_flag_and_keeps_its_own_peak(capsys):
    copy = row("axpy/type:fp32/n:1", 1.0, moved=100)
    shard(0, [row("axpy/type:fp32/n:2")], suites_arguments="")
    shard(2, [copy], tare_gpu_name="Other", tare_peak_bytes_per_second=400)
    assert merge(*ALL, "--partial") == 2
    assert "kind of card differs: Other in 2.json" in capsys.readouterr().err
    assert merge(*ALL, "--mixed-cards") == 0
    assert share_of_peak(read_run(Path("all.json")).rows[copy["tare_name"]]).value == 0.25
    assert main(["summary", "all.json"]) == 0
    assert "different kinds of card, so it shows no one card: Other; SYN" in capsys.readouterr().out


def test_another_version_is_only_a_warning_and_another_uuid_is_none(capsys):
    shard(2, [], tare_version="0.2.0", tare_gpu_uuid="GPU-2")
    assert merge(*ALL) == 0
    assert (
        capsys.readouterr().err == "Warning: tare differs: 0.2.0 in 2.json; 0.1.0 in 0.json, 1.json.\n"
    )


def test_one_shard_whose_ranks_shared_a_card_marks_the_whole():
    shard(2, [], collectives_shared_cards="true")
    merge(*ALL)
    assert read_run(Path("all.json")).shared_cards


def test_an_input_is_not_overwritten_and_a_failed_write_keeps_the_old_output(capsys):
    assert main(["merge", *ALL, "-o", "./1.json"]) == 2
    assert "is one of the results" in capsys.readouterr().err
    Path("all.json").write_text("earlier")
    done = subprocess.run(
        [sys.executable, "-B", "-m", "tare_report", "merge", *ALL, "-o", "all.json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        capture_output=True,
        text=True,
    )
    assert "all.json can't be written" in done.stderr
    assert Path("all.json").read_text() == "earlier"
    assert sorted(path.name for path in Path().iterdir()) == [*ALL, "all.json"]


def test_a_lone_shard_is_said_to_be_a_part(capsys):
    words = "1.json is only a part of a run: shard 1 of 3."
    assert main(["compare", "1.json", "1.json"]) == 0
    assert capsys.readouterr().out.count(words) == 1
    assert main(["html", "1.json"]) == 0
    assert words in Path("1.html").read_text("utf-8")
    assert main(["html", "2.json"]) == 2
    assert "no rows. 2.json is only a part" in capsys.readouterr().err


def test_a_row_keeps_its_loop_and_the_reason_why_it_cannot_win():
    shard(2, [row("c", extra={"tare_loop": 2e-4, "tare_cannot_win": "It leaks."})])
    assert merge(*ALL) == 0
    kept = read_run(Path("all.json")).rows["c"]
    assert (kept.timing.loop.value, kept.cannot_win) == (2e-4, "It leaks.")
