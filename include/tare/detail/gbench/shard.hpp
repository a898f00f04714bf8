#pragma once

// --tare_shard: which of the selected rows this process runs.

#include <tare/detail/gbench/selection.hpp>

namespace tare::detail::gbench {

/// FNV-1a, since `std::hash` differs between standard libraries.
inline std::uint64_t stable_hash(const std::string& text) noexcept {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return hash;
}

/// The shards of one run have these rows in common, and the flags that say what a row is.
inline std::string digest_of(const std::set<std::string>& names, const flags& given) {
  std::string all;
  for (const std::string& name : names) (all += name) += '\0';
  if (given.baseline) all += given.baseline->axis + ':' + given.baseline->value;
  append(all, "/%s/%s/%s", given.mode ? to_string(*given.mode) : "",
         given.load ? to_string(*given.load) : "", given.devices ? "devices" : "");
  return format("%016llx", static_cast<unsigned long long>(stable_hash(all)));
}

/// The rows that must run in one process: a baseline with those that are held against it, and all
/// that a complexity is fitted to. Only tare's registrations can be asked about that, so the rows
/// of any other stay together.
inline std::map<std::string, std::vector<std::string>> groups_of(const std::set<std::string>& names,
                                                                 const program_state& program) {
  const coordinate baseline = program.given.baseline.value_or(coordinate{});
  std::set<std::string> fitted;
  for (const auto& [name, registered] : program.registrations) {
    if (!registered.expired() && fits_complexity(*registered.lock()))
      fitted.insert(program.places.at(name).name(baseline));
  }
  std::map<std::string, std::vector<std::string>> groups;
  for (const std::string& name : names) {
    const listed_row row(name, program);
    std::string key = name.substr(0, name.find('/'));
    if (row.registered) {
      key = row.registered->name(baseline);
      if (fitted.count(key) == 0) key = row.place.name(baseline);
    }
    groups[key].push_back(name);
  }
  return groups;
}

/// Each group goes to the shard with the fewest rows so far, the largest first. Groups of one size
/// go in the order of a hash, or else one shard could get the largest size of every sweep.
inline std::set<std::string> share_of(const std::set<std::string>& names,
                                      const program_state& program) {
  std::multimap<std::pair<std::size_t, std::uint64_t>, std::vector<std::string>, std::greater<>>
      in_order;
  // The key goes in twice, because its last letters hardly reach the high bits of the hash.
  for (const auto& [key, rows] : groups_of(names, program))
    in_order.emplace(std::pair(rows.size(), stable_hash(key + key)), rows);
  const shard& own = *program.given.shard;
  std::vector<std::size_t> counts(std::min(static_cast<std::size_t>(own.count), in_order.size()));
  std::set<std::string> share;
  for (const auto& [order, rows] : in_order) {
    const auto least = std::min_element(counts.begin(), counts.end());
    *least += rows.size();
    if (least - counts.begin() == own.index) share.insert(rows.begin(), rows.end());
  }
  return share;
}

/// Narrows Google Benchmark's filter from the `selected` rows to this shard's.
inline void select_shard(program_state& program, const std::set<std::string>& selected) {
  if (!program.given.shard || selected.empty()) return;
  program.shard_set = digest_of(selected, program.given);
  const std::set<std::string> share = share_of(selected, program);
  program.shard_is_empty = share.empty();
  if (share.empty()) return;
  benchmark::SetBenchmarkFilter(filter_for(share, names_matching(".", program.given)));
}

}  // namespace tare::detail::gbench
