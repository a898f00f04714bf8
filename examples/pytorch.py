"""Is one fused projection faster than three? It needs PyTorch, and `pip install ./bench/python`."""

import torch

import tare

x = torch.randn(16, 4096, device="cuda", dtype=torch.bfloat16)
weights = torch.randn(3 * 4096, 4096, device="cuda", dtype=torch.bfloat16)
y = torch.empty(16, 3 * 4096, device="cuda", dtype=torch.bfloat16)


def three() -> None:
    for weight, out in zip(weights.chunk(3), y.chunk(3, dim=1), strict=True):
        torch.mm(x, weight.T, out=out)


def fused() -> None:
    torch.mm(x, weights.T, out=y)


# The operands give the bytes, and have the candidate's output checked against the baseline's.
operands = [tare.input(x), tare.input(weights), tare.output(y)]
print(tare.measure(three, operands=operands))
print(tare.compare(three, fused, operands=operands))
print(tare.explain(fused).sentence)
