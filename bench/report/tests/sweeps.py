"""Made-up rows of a sweep. No figure here was measured."""

from synthetic import row


def swept(family, seconds=1e-4, extra=None, moved=0, **axes):
    name = "/".join([family, *(f"{key}:{value}" for key, value in axes.items())])
    return row(name, seconds, moved=moved, extra={"tare_axes": axes, **(extra or {})})


def softmax(ratios=True, sizes=(256, 1024, 4096, 16384, 65536)):
    """`online` is 1.5 times as fast as `naive` and `warp` twice."""
    rows = []
    for kind, width in (("fp32", 4), ("fp16", 2)):
        for cols in sizes:
            moved, first = 8192 * cols * width, len(rows)
            for variant, gain in (("naive", 1), ("online", 1.5), ("warp", 2)):
                keys = {"tare_rank": {1: 3, 1.5: 2, 2: 1}[gain], "tare_tie": gain == 2}
                if gain > 1:
                    keys |= {"tare_baseline": rows[first]["tare_name"], "tare_verdict": "faster"}
                    keys |= {"tare_ratio": 1 / gain, "tare_ratio_low": 0.98 / gain}
                    keys |= {"tare_ratio_high": 1.02 / gain}
                seconds = (8e-6 + moved / 1.4e12) / gain
                axes = {"type": kind, "cols": cols, "variant": variant}
                rows.append(swept("softmax", seconds, keys if ratios else None, moved, **axes))
    return rows
