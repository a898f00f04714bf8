"""Runs the sweeps of sweeps.cpp as a user would."""

import os
import pty
import re
import subprocess
import sys
import unittest

from running import PROGRAM, Run, launch, read_csv, strict_json, under_stock_main, undocumented


def listed(family, *flags):
    done = launch(
        "--benchmark_list_tests", f"--benchmark_filter=^{family}/", *flags, SIMULATED_GPUS="0"
    )
    return [line.split("/", 1)[1].split("/iterations")[0] for line in done.stdout.splitlines()]


class Axes(unittest.TestCase):
    def test_a_product_has_every_combination_and_a_zip_only_the_pairs(self):
        types = "fp32", "int64", "{anonymous}::pixel"
        self.assertEqual(listed("product"), [f"type:{t}/n:{n}" for t in types for n in (4, 8, 16)])
        self.assertEqual(
            listed("zipped")[::2], [f"m:{m}/scale:{m / 20:g}/word:128" for m in (10, 20, 30)]
        )

    def test_a_flag_replaces_an_axis_with_a_list_a_range_or_powers_of_two(self):
        for values, wanted in (
            ("7,3,7", [7, 3]),
            ("10:30:10,1:2", [10, 20, 30, 1, 2]),
            ("2^3:2^5,2^40,1e3", [8, 16, 32, 2**40, 1000]),
        ):
            rows = listed("product", f"--tare_axis=n={values}", "--tare_axis=type=int64")
            self.assertEqual(rows, [f"type:int64/n:{n}" for n in wanted])

    def test_axes_that_move_together_are_chosen_from_or_all_replaced(self):
        word = "--tare_axis=word=a/b"
        self.assertEqual(listed("zipped", word, "--tare_axis=m=20"), ["m:20/scale:1/word:a/b"])
        self.assertEqual(
            listed("zipped", word, "--tare_axis=m=1:3", "--tare_axis=scale=0.1:0.3:0.1"),
            [f"m:{m}/scale:0.{m}/word:a/b" for m in (1, 2, 3)],
        )

    def test_what_is_unknown_or_too_large_is_refused_before_any_row(self):
        for flags, message in (
            ("axis=size=1", "The axes are: first, j, k, kind, m, n, scale, second, type, word."),
            ("axis=type=fp8", 'no value "fp8". It has: fp32, int64'),
            ("axis=n=1.5", '"1.5" is no whole number'),
            ("axis=n=1,", '"" is no whole number'),
            ("axis=n=9:1", "a range that rises"),
            ("axis=n=2^3:100", "two powers of two"),
            ("axis=n=1:9000000000000000000", "The limit for a sweep is 100000 "),
            ("axis=n=1:50000", "would have 150000 rows"),
            ("axis=m=15", "choose from 10, 20, 30"),
            ("axis=m=1,2 axis=scale=1", "have 2 and 1 values"),
            ("axis=n", "NAME=VALUES"),
            ("baseline=naive", "NAME:VALUE"),
            ("baseline=n:5", "It has: 16, 20, 4, 40, 8."),
            ("baseline=n:4 baseline=n:8", "only once"),
            ("baseline=m:10", "moves together"),
        ):
            with self.subTest(flags):
                done = launch(*(f"--tare_{flag}" for flag in flags.split()), SIMULATED_GPUS="0")
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(message, done.stderr)
        done = launch(HUGE_SWEEP="1")
        self.assertEqual(done.returncode, 2)
        self.assertIn("the axis j would have", done.stderr)

    def test_variants_are_chosen_by_name_and_a_wrong_one_is_refused_in_the_end(self):
        run = Run("ranked/n:20", "--tare_axis=variant=fast")
        self.assertEqual([row["tare_name"] for row in run.rows], ["ranked/n:20/variant:fast"])
        run = Run("ranked/n:20", "--tare_axis=variant=fast", "--tare_baseline=variant:slow")
        self.assertEqual([row.get("tare_verdict") for row in run.rows], [None, "faster"])
        for flag in "axis=variant=quick", "baseline=variant:quick":
            run = Run("ranked/n:20", f"--tare_{flag}")
            self.assertEqual(run.status, 2)
            self.assertIn("It has: fast, slow, twin.", run.errors)

    def test_the_filter_sees_variants(self):
        def shown(pattern):
            done = launch(f"--benchmark_filter={pattern}", "--benchmark_format=json")
            self.assertEqual((done.returncode, done.stderr), (0, ""))
            return [row["tare_name"] for row in strict_json(done.stdout)["benchmarks"]]

        fast = [f"ranked/n:{n}/variant:fast" for n in (20, 40)]
        self.assertEqual(shown(fast[1] + "/iterations:1/manual_time"), fast[1:])
        self.assertEqual(shown("^(ranked|product|on_the|skip).*variant:fast"), fast)
        self.assertCountEqual(
            shown("ranked/n:20/variant:(fast|tw[^)])|^last"),
            ["last", fast[0], "ranked/n:20/variant:twin"],
        )
        self.assertEqual(shown("-^([^r]|r[^a]|ra[^n])|variant:(slow|twin)"), fast)
        self.assertEqual(shown("^(product|own_variant).*/variant:b"), ["own_variant/variant:b"])
        done = launch("--benchmark_filter=^ranked/n:20/variant:quick")
        self.assertEqual(done.returncode, 2)
        self.assertIn("The variants are: fast, slow, twin.", done.stderr)

    def test_under_another_main_a_ranked_row_shows_the_best(self):
        output = under_stock_main("--benchmark_filter=^broken")
        self.assertRegex(output, r"broken/k:1/.* best: sound; 10\.")


class AnyCard(unittest.TestCase):
    """Holds for the runtime double and for a real card."""

    def test_variants_are_rows_with_a_rank_a_ratio_and_a_verdict(self):
        run = Run("ranked", "--tare_baseline=variant:fast")
        self.assertEqual((run.status, run.summary["ok"]), (0, 6))
        slow, fast, twin = (run[f"ranked/n:40/variant:{name}"] for name in ("slow", "fast", "twin"))
        self.assertEqual([row["tare_tie"] for row in (slow, fast, twin)], [False, True, True])
        self.assertEqual((slow["tare_rank"], slow["tare_verdict"], slow["ties"]), (3, "slower", 2))
        self.assertAlmostEqual(slow["tare_ratio"], 1.98, delta=0.02)
        self.assertEqual((twin["tare_verdict"], twin["tare_baseline"]), ("same", fast["tare_name"]))
        self.assertNotIn("tare_ratio", fast)
        self.assertEqual(slow["tare_samples"], fast["tare_samples"])
        self.assertEqual(slow["run_name"], "ranked/n:40/variant:slow/iterations:1/manual_time")
        self.assertEqual(slow["tare_benchmark"], "ranked/n:40/iterations:1/manual_time")
        for key, amount in ("bytes_per_second", 1000), ("items_per_second", 100):
            self.assertAlmostEqual(slow[key] * slow["tare_median"], amount, places=3)
        self.assertEqual({sample["name"] for sample in run.samples}, {r["tare_name"] for r in run.rows})
        self.assertEqual(undocumented(slow), ["ties"])
        self.assertRegex(run.console, r"\n40  slow +80.\d+ µs +[\d.]+% +8[\d.]+ µs +1.9\d\d  slower ")

    def test_the_first_variant_stays_to_check_those_that_are_chosen(self):
        run = Run("checked", "--tare_axis=variant=wrong")
        self.assertEqual([row["tare_status"] for row in run.rows], ["ok", "failed"])

    def test_a_broken_variant_fails_alone(self):
        run = Run("broken")
        self.assertEqual((run.status, [row["tare_status"] for row in run.rows]), (1, ["failed", "ok"]))
        self.assertIn("cudaErrorInvalid", run.rows[0]["tare_reason"])


class Rows(unittest.TestCase):
    def test_each_row_gets_its_own_values(self):
        run = Run("product/type:int64|zipped/m:30")
        row = run["product/type:int64/n:16"]
        self.assertEqual(row["tare_axes"], {"type": "int64", "n": 16})
        self.assertAlmostEqual(row["tare_median"] * 1e6, 128.8, delta=0.6)
        row = run["zipped/m:30/scale:1.5/word:128"]
        self.assertEqual(row["tare_axes"], {"m": 30, "scale": 1.5, "word": "128"})
        self.assertAlmostEqual(row["tare_median"] * 1e6, 45.8, delta=0.6)
        self.assertEqual(run["zipped/m:30/scale:1.5/word:a/b"]["label"], "a/b")

    def test_a_baseline_on_another_axis_runs_first(self):
        run = Run("product/type:(fp32|int64)/n:8", "--tare_baseline=type:int64")
        self.assertEqual([row.get("tare_verdict") for row in run.rows], [None, "faster"])
        self.assertAlmostEqual(run.rows[1]["tare_ratio"], 0.506, delta=0.01)

    def test_a_mean_of_repetitions_has_the_ratio_the_rank_and_the_rates(self):
        flags = "--benchmark_repetitions=2", "--benchmark_report_aggregates_only=true"
        mean = Run("ranked/n:40", "--tare_baseline=variant:fast", *flags).rows[0]
        self.assertEqual((mean["tare_verdict"], mean["tare_rank"]), ("slower", 3))
        self.assertAlmostEqual(mean["tare_ratio"], 1.98, delta=0.02)
        self.assertAlmostEqual(mean["items_per_second"] * mean["real_time"] * 1e-9, 100, delta=1)

    def test_a_repetition_has_no_ratio_if_its_own_baseline_failed(self):
        run = Run("flaky", "--tare_baseline=variant:first", "--benchmark_repetitions=2")
        verdicts = [row.get("tare_verdict") for row in run.all("flaky/k:1/variant:second")]
        self.assertEqual(verdicts[:3], ["faster", None, None])

    def test_each_variant_has_its_own_statistics(self):
        run = Run("ranked/n:20|broken", "--benchmark_repetitions=2")
        first, second, mean, _, _, cv = run.all("ranked/n:20/variant:slow")
        for key in "real_time", "bytes_per_second":
            self.assertAlmostEqual(2 * mean[key] / (first[key] + second[key]), 1)
        self.assertLess(cv["real_time"], 0.02)
        self.assertEqual(
            {row["tare_status"] for row in run.all("broken/k:1/variant:illegal")}, {"failed"}
        )
        self.assertEqual((run.summary["ok"], run.summary["failed"]), (4, 1))
        self.assertFalse([key for key in mean if key.startswith("tare.")])

    def test_a_variant_that_ties_in_one_repetition_of_three_is_no_tie(self):
        run = Run("lucky", "--benchmark_repetitions=3", "--benchmark_report_aggregates_only")
        ties = [run.all(f"lucky/k:1/variant:{name}")[0]["tare_tie"] for name in ("once", "best")]
        self.assertEqual(ties, [False, True])

    def test_a_variant_that_loses_one_repetition_of_three_is_the_best(self):
        run = Run("upset", "--benchmark_repetitions=3", "--benchmark_report_aggregates_only")
        self.assertEqual(run.all("upset/k:1/variant:usual")[0]["tare_rank"], 1)

    def test_repetitions_of_a_variant_are_matched_by_its_name(self):
        run = Run("shuffled", "--benchmark_repetitions=2", "--benchmark_report_aggregates_only")
        for name, length in ("short", 10), ("long", 50):
            mean = run.all(f"shuffled/k:1/variant:{name}")[0]
            self.assertAlmostEqual(mean["real_time"] * 1e-3, length + 0.8, delta=1.5)
        self.assertIn("not every repetition", run.all("shuffled/k:1/variant:once")[0]["tare_reason"])
        self.assertEqual((run.status, run.summary["ok"], run.summary["skipped"]), (0, 2, 1))


class Console(unittest.TestCase):
    def test_each_family_has_one_table_and_no_line_wraps(self):
        console = Run("product|zipped|ranked|wide").console
        self.assertEqual(re.findall(r"\n\n(\w+)\n", console), ["product", "zipped", "ranked", "wide"])
        self.assertRegex(console, r"\ntype +n +Time +±95% +Loop +Samples +B/s +Peak +Items/s ")
        self.assertRegex(console, r"\na+…a+2  µ+….*\[31m  b +9.\d+ µs")
        self.assertIn("\n    " + "a" * 90 + "2,", console)
        self.assertLessEqual(max(map(len, console.splitlines())), 120)

    def test_a_finding_that_repeats_is_explained_once(self):
        console = Run("waits").console
        self.assertEqual(console.count("synchronizes: "), 1)
        self.assertEqual(console.count("synchronizes (explained above)"), 2)

    def test_csv_has_the_axes_the_verdict_and_the_tie(self):
        flags = "--benchmark_filter=^ranked/n:20", "--benchmark_format=csv"
        slow = read_csv(launch(*flags, "--tare_baseline=variant:fast").stdout)[0]
        self.assertEqual(strict_json(slow["tare_axes"]), {"n": 20, "variant": "slow"})
        self.assertEqual((slow["tare_verdict"], slow["tare_tie"]), ("slower", "false"))

    def test_only_a_terminal_shows_progress(self):
        self.assertEqual(Run("ranked").errors, "")
        reader, terminal = pty.openpty()
        command = [PROGRAM, "--benchmark_filter=^ranked"]
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, timeout=60, check=True)
        self.assertRegex(
            os.read(reader, 9999).decode(), r"(?s)\[2/2, \d+ s left\] ranked/n:40 +\r +\r$"
        )


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
