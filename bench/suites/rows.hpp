#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "cases.hpp"
#include "request.hpp"

namespace benchmark {
class State;
}

namespace suites {

struct row {
  std::string name;
  std::function<void(benchmark::State&)> run;
  /// The user's name for it.
  std::string label{};
};

/// Adds to what the console and the file say of the row that is running.
void remark(benchmark::State& state, const std::string& text);

/// `calls` is how often a program made the call, or 0 if that isn't known.
row gemm_row(const std::string& name, const gemm_call& call, std::uint64_t calls = 0);
/// Races cuBLASLt's algorithms for the call of the row `name`.
row gemm_tuning_row(const std::string& name, const gemm_call& call);
row unreplayed_row(const logged_call& logged);
/// These four take fp32 and fp64.
row gemv_row(type element, bool transposed, int m, int n);
row syr_row(type element, int n);
row axpy_row(type element, int n);
row dot_row(type element, int n);

row fft_row(const fft_case& fft);
row fft_length_row(const fft_case& fft);
/// For C2C and R2C, out of place, in FP32 and FP64.
row fft_padding_row(const fft_case& fft);
/// These two are for complex FP32, out of place.
row fft_phases_row(const std::vector<std::int64_t>& sizes, std::int64_t batch);
row convolution_row(std::int64_t n);

row transfer_row(route way, bool pinned, std::uint64_t bytes);
row launch_row(bool graph, int kernels);

/// Each name once: the user's shapes, or else the default set or the full sweep. `notes` is told
/// what the chosen types and layouts leave out.
std::vector<row> rows_for(const request& asked, std::ostream& notes);

}  // namespace suites
