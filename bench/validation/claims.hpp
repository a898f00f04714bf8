#pragma once

/// What docs/accuracy.md claims, as the bounds at which the C++ checks fail. claims.py has those of
/// the Python checks. Each comment says what healthy H100s and H200s give, or why the bound is
/// there. How long a measurement takes depends on the host, so no bound is set on it.
namespace validation::claims {

// accuracy: differences from CUPTI's trace in µs, as medians over the processes.

/// The median over a set of workloads: 0.1 to 0.2. A wrong overhead moves all of them.
constexpr double usual_error = 0.25;
/// Up to 1.2, where the trace itself slows a kernel of many short blocks.
constexpr double worst_kernel_error = 1.5;
/// About 0.1, on a kernel of milliseconds.
constexpr double long_kernel_error_percent = 0.5;
/// Mostly under 0.3 for memsets, pinned copies of up to 64 KiB and work on another stream.
constexpr double other_work_error = 0.5;
/// A median of waits that are spread over 8 µs is good to about 0.5.
constexpr double copy_beside_kernel_error = 1;
/// What the trace's timestamps add around a copy: events read 2.6 more than a traced copy, and 1.3
/// more than it untraced. Beside a kernel, up to all of that is in the trace's span.
constexpr double tracing_a_copy = 1.3;
/// 5 of tare's 95% intervals should miss, and the trace has an error of its own.
constexpr double intervals_missing_percent = 10;
/// Device memory while measuring, beside the flush's buffer of twice L2: a few pages.
constexpr double extra_memory_mib = 16;

// verdicts

/// Of 1% on the GPU and of 21% on the host. All are found, but a busy host may leave one `unsure`.
constexpr int changes_found_percent = 95;
/// The median gap between `loop()` and a long loop: up to 4.3.
constexpr double loop_gap_percent = 5;

// ranking: a share of the runs is rounded up, so that one miss never fails a few runs.

/// The best of 500, 3% ahead of the next, was found in 100 of 100.
constexpr int best_missed_percent = 1;
/// Intervals are of 95%, so about 5 may be split by chance.
constexpr int ties_split_percent = 10;

// sound

/// At most one in 5,000 is seen. A rule that misreads one body raises dozens.
constexpr unsigned measurements_per_false_alarm = 1000;

// checks

/// 104 of 106. The other two change the answer by no more than rounding does.
constexpr int wrong_kernels_refused_percent = 98;

// explain

/// A held-out kernel may be `unknown`, as long as few of the twenty are and none is wrong.
constexpr int most_unknown_kernels = 4;
/// Two measurements of one GEMM's energy: 0.4.
constexpr double energy_apart_percent = 3;

// soak

/// 0.2 after 5,000 measurements. A leak of a kibibyte in each would exceed it.
constexpr double host_growth_mib = 4;
/// Time and memory are linear in the samples, so ten times as many cost about ten times as much.
constexpr double cost_of_tenfold_samples = 13;
/// Between a measurement among eight threads and one alone, in µs: 0.2.
constexpr double error_among_threads = 0.4;

}  // namespace validation::claims
