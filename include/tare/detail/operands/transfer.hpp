#pragma once

// Moving operands to the host and back, a chunk at a time.

#include <tare/detail/base/views.hpp>
#include <tare/detail/cuda/allocation.hpp>
#include <tare/detail/operands/declaration.hpp>
#include <tare/detail/operands/scalars.hpp>

namespace tare::detail {

/// Host memory that is not initialized, and that throws tare's own error if there is no room.
class host_bytes {
 public:
  host_bytes() noexcept = default;

  /// `name` is that of the operand that it is for.
  host_bytes(std::uint64_t bytes, const std::string& name) {
    constexpr std::uint64_t too_small_to_matter = std::uint64_t{16} << 20U;
    error_facts facts;
    facts.requested_bytes = bytes;
    if (bytes > too_small_to_matter) facts.free_bytes = host_available_bytes();
    if (bytes <= facts.free_bytes.value_or(bytes)) memory_ = owner(std::malloc(bytes));
    if (memory_ != nullptr) return;
    throw out_of_memory(
        format("tare: the host has no room for a copy of %s, which takes %s. Declare "
               "only a part of it, by a pointer and a count.",
               name.c_str(), size_text(static_cast<double>(bytes)).c_str()),
        facts);
  }

  [[nodiscard]] unsigned char* get() const noexcept {
    return static_cast<unsigned char*>(memory_.get());
  }

 private:
  struct release {
    void operator()(void* memory) const noexcept { std::free(memory); }
  };
  using owner = std::unique_ptr<void, release>;

  owner memory_;
};

/// The chunk of `whole` that begins at the scalar `first`, if `whole` were at `data`.
inline chunk chunk_of(const elements& whole, const void* data, std::uint64_t first) noexcept {
  return {static_cast<const unsigned char*>(data) + first * whole.type.bytes,
          std::min<std::uint64_t>(chunk_scalars, whole.scalars() - first), first, whole.type};
}

/// Copies the chunk of `whole` that begins at the scalar `first` to `into`.
inline chunk download(const elements& whole, std::uint64_t first, unsigned char* into) {
  chunk part = chunk_of(whole, whole.data, first);
  TARE_CHECK(cudaMemcpy(into, part.data, part.bytes(), cudaMemcpyDefault));
  part.data = into;
  return part;
}

/// The reverse. It has landed only once the device has been synchronized.
inline void upload(const elements& whole, std::uint64_t first, const unsigned char* from) {
  const chunk part = chunk_of(whole, whole.data, first);
  TARE_CHECK(
      cudaMemcpy(const_cast<unsigned char*>(part.data), from, part.bytes(), cudaMemcpyDefault));
}

inline std::vector<unsigned char> room_for_chunk(const elements& whole) {
  return std::vector<unsigned char>(chunk_of(whole, whole.data, 0).bytes());
}

/// Shows `visit` each chunk in turn. If there is a `copy`, all of them are left in it.
inline void download_all(const elements& whole, unsigned char* copy,
                         function_ref<void(const chunk&)> visit) {
  std::vector<unsigned char> room;
  if (copy == nullptr) room = room_for_chunk(whole);
  for (std::uint64_t first = 0; first < whole.scalars(); first += chunk_scalars)
    visit(download(whole, first, copy != nullptr ? copy + first * whole.type.bytes : room.data()));
}

}  // namespace tare::detail
