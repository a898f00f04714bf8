#pragma once

#include <tare/detail/base/text.hpp>

namespace tare::detail {

/// What follows `key` on the first line that contains it; empty if there is no such file or line.
/// A key that starts with a newline must start its line.
inline std::string read_field(const std::string& path, const char* key) {
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return {};
  std::array<char, 1024> text{'\n'};
  char* const line = text.data() + 1;
  const char* found = nullptr;
  while (found == nullptr && std::fgets(line, static_cast<int>(text.size() - 1), file) != nullptr) {
    found = std::strstr(*key == '\n' ? text.data() : line, key);
  }
  static_cast<void>(std::fclose(file));
  if (found == nullptr) return {};
  found += std::strlen(key);
  return {found, std::strcspn(found, "\n")};
}

inline std::optional<std::uint64_t> read_number(const std::string& path, const char* key = "") {
  const std::string field = read_field(path, key);
  char* end = nullptr;
  const std::uint64_t number = std::strtoull(field.c_str(), &end, 10);
  return end == field.c_str() ? std::nullopt : std::optional(number);  // "max" is no number
}

inline std::uint64_t host_resident_bytes() {
  return read_number("/proc/self/status", "VmRSS:").value_or(0) * 1024;
}

struct cgroup_layout {
  const char* membership;
  const char* mount;
  const char* limit;
  const char* usage;
  /// The two halves of the page cache, which the kernel takes back before it kills anything.
  const char* inactive_cache;
  const char* active_cache;
};

/// What this process can still get before the kernel kills something: the host's available memory,
/// or the room under the tightest control group above it. Nothing where the system doesn't say.
inline std::optional<std::uint64_t> host_available_bytes(const char* root = "") {
  std::optional<std::uint64_t> room = read_number(format("%s/proc/meminfo", root), "MemAvailable:");
  if (!room) return std::nullopt;
  *room *= 1024;

  constexpr std::array layouts{
      cgroup_layout{"0::", "", "max", "current", "\ninactive_file ", "\nactive_file "},
      cgroup_layout{":memory:", "/memory", "limit_in_bytes", "usage_in_bytes",
                    "total_inactive_file ", "total_active_file "}};
  for (const cgroup_layout& layout : layouts) {
    std::string group = read_field(format("%s/proc/self/cgroup", root), layout.membership);
    for (;;) {
      const auto read = [&](const char* file, const char* key) {
        return read_number(
            format("%s/sys/fs/cgroup%s%s/memory.%s", root, layout.mount, group.c_str(), file), key);
      };
      if (const std::optional<std::uint64_t> limit = read(layout.limit, "")) {
        const std::uint64_t usage = read(layout.usage, "").value_or(0);
        const std::uint64_t cache = read("stat", layout.inactive_cache).value_or(0) +
                                    read("stat", layout.active_cache).value_or(0);
        const std::uint64_t held = usage - std::min(usage, cache);
        room = std::min(*room, *limit - std::min(*limit, held));
      }
      const std::size_t parent = group.rfind('/');
      if (parent == std::string::npos) break;
      group.erase(parent);
    }
  }
  return room;
}

}  // namespace tare::detail
