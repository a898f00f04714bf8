#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "cases.hpp"

namespace suites {

struct logged_call {
  /// Of its row.
  std::string name;
  std::optional<gemm_call> call;
  /// Without a `call`: what it was, and why it can't be replayed.
  std::string reason;
  /// 0 if the file has no counts.
  std::uint64_t count = 0;
};

/// The distinct GEMMs in the lines of cuBLASLt's log, or of PyTorch's TunableOp files.
class call_log {
 public:
  /// Whether the line is one of those files'. Files and their lines count from 1.
  bool take(std::string_view line, std::size_t file, std::size_t number);

  /// In the order of their first lines.
  [[nodiscard]] const std::vector<logged_call>& calls() const { return calls_; }

  /// The GEMMs that were taken, repeats included.
  [[nodiscard]] std::uint64_t lines() const { return lines_; }

 private:
  /// `signature` has all of a line that matters to the call.
  logged_call& entry_for(const std::string& signature, gemm_call (*parse)(const std::string&),
                         std::size_t file, std::size_t number);

  std::vector<logged_call> calls_;
  std::uint64_t lines_ = 0;
  /// By signature, and by name.
  std::unordered_map<std::string, std::size_t> places_;
};

}  // namespace suites
