"""What docs/accuracy.md claims, as the bounds at which the Python checks fail.

claims.hpp has those of the C++ checks. Each comment says what healthy H100s and H200s give, or why
the bound is there. How long a measurement takes depends on the host, so no bound is set on it.
"""

# explain: ncu differs from its own second run by up to 2.3% in bytes, and 9.5 points in a percentage.
NCU_BYTES_PERCENT = 3
NCU_POINTS = 5
# So a few values are further apart than that: 2.3% of the byte counts.
NCU_OUTLIERS = 0.05

# regressions and programs: the share of planted slowdowns that are named. `unsure` is a miss.
CAUGHT = 0.9

# programs: a kernel's total against torch.profiler's, which reads the same clock in another run.
PROFILER_GAP = 0.02
# A program that is bound by the GPU hides what the trace costs the host.
TRACED_SLOWDOWN = 0.05
# Records are summed as they come. Keeping those of ten million launches would take gigabytes.
TRACE_MEMORY_MIB = 200

# frameworks: the median difference from torch.profiler on single kernels, in µs: 0.17 to 0.25.
PYTORCH_ERROR = 0.4
# The time of an autotuner's pick over that with Triton's timer. The best few are about 1% apart.
PICK_RATIO = 1.03

# tuners: a jitted function against its trace, which widens the gaps between kernels. The larger counts.
JAX_ERROR_SECONDS = 1e-6
JAX_ERROR_SHARE = 0.02

# replay: the sum of a program's GEMMs, cold or hot, against torch.profiler's in the program: 2 to 3%.
# In the program the operands are partly in L2, and the clock is that of its load.
REPLAY_GAP = 0.1
