#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tare/result.hpp>

#include "cases.hpp"

namespace suites {

/// What the rows come to, in a few lines. Results that aren't valid are left out.
class summary {
 public:
  void copied(route way, std::uint64_t bytes, const tare::result& r);
  void launched(bool from_graph, int kernels, const tare::result& r);
  /// `sustained` is in FLOP/s, or 0.
  void multiplied(const std::string& name, type of, const tare::result& r, double sustained);
  /// The row `name` replays that many of a program's calls; 0 if there is no count.
  void expect(const std::string& name, std::uint64_t calls) { replays_[name].calls = calls; }
  /// A `gain` of 1 is none.
  void tuned(const std::string& name, double gain) { tuned_[name] = gain; }
  void padded(const std::string& name, double gain) { padded_[name] = gain; }

  /// Empty, or with a blank line at its end.
  [[nodiscard]] std::string text() const;

 private:
  /// The figures of the row with the greatest `rank`.
  struct best {
    double rank = 0;
    double value = 0;
    double beside = 0;

    void offer(const best& other) { *this = other.rank >= rank ? other : *this; }
  };
  struct replay {
    std::uint64_t calls = 0;
    std::optional<double> seconds;
  };

  [[nodiscard]] std::string replay_text() const;

  std::map<route, best> copies_;
  std::map<bool, best> launches_;
  std::map<type, best> gemms_;
  std::map<std::string, replay> replays_;
  std::map<std::string, double> tuned_;
  std::map<std::string, double> padded_;
};

summary& the_summary();

/// Such as "1.12 times as fast".
std::string gain_text(double gain);

}  // namespace suites
