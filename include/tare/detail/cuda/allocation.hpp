#pragma once

#include <tare/check.hpp>
#include <tare/detail/base/host_memory.hpp>
#include <tare/detail/base/misuse.hpp>
#include <tare/detail/cuda/handle.hpp>

namespace tare::detail {

using device_memory = handle<void*, cudaFree>;
using pinned_memory = handle<void*, cudaFreeHost>;

/// Larger sizes are negative numbers that have wrapped around.
inline constexpr std::uint64_t largest_size = std::numeric_limits<std::int64_t>::max();

/// `product` times `factor`, for a factor that is no negative number and a product that fits.
template <class Integer>
std::uint64_t checked_times(std::uint64_t product, Integer factor) {
  static_assert(std::is_integral_v<Integer>, "a size must be an integer");
  const auto wide = static_cast<std::uint64_t>(factor);
  if (wide > largest_size) {
    misuse("a size is negative (%lld), or too large for 63 bits.", static_cast<long long>(wide));
  }
  if (wide != 0 && product > largest_size / wide) {
    misuse("the size %llu × %llu overflows 63 bits.", static_cast<unsigned long long>(product),
           static_cast<unsigned long long>(wide));
  }
  return product * wide;
}

inline device_memory allocate_device(std::uint64_t bytes, const char* advice = nullptr) {
  if (bytes == 0) return {};
  const call_site site{"cudaMalloc", __FILE__, __LINE__, cudaPeekAtLastError(), bytes, advice};
  void* memory = nullptr;
  const cudaError_t status = cudaMalloc(&memory, bytes);
  if (status != cudaSuccess) fail(describe(status), site);
  return device_memory(memory);
}

/// Pinning touches every page, so too large a request ends in the out-of-memory killer and not in
/// an error code. Returns `bytes`.
inline std::uint64_t require_host_room(std::uint64_t bytes) {
  constexpr std::uint64_t too_small_to_matter = std::uint64_t{1} << 20U;
  if (bytes < too_small_to_matter) return bytes;
  const std::optional<std::uint64_t> room = host_available_bytes();
  if (!room || bytes <= *room) return bytes;
  error_facts facts;
  facts.call = "cudaHostAlloc";
  facts.requested_bytes = bytes;
  facts.free_bytes = room;
  throw out_of_memory(
      format("tare: refused to pin %s (%llu bytes), because the host, or this container, has only "
             "%s available. Pinned memory is host memory; the system would kill the process.",
             size_text(static_cast<double>(bytes)).c_str(), static_cast<unsigned long long>(bytes),
             size_text(static_cast<double>(*room)).c_str()),
      facts);
}

inline pinned_memory allocate_pinned(std::uint64_t bytes) {
  if (bytes == 0) return {};
  const call_site site{"cudaHostAlloc", __FILE__, __LINE__, cudaPeekAtLastError(), bytes};
  void* memory = nullptr;
  const cudaError_t status = cudaHostAlloc(&memory, bytes, cudaHostAllocMapped);
  if (status != cudaSuccess) fail(describe(status), site);
  return pinned_memory(memory);
}

}  // namespace tare::detail
