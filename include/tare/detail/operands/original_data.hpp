#pragma once

#include <tare/detail/operands/contents.hpp>
#include <tare/detail/operands/differences.hpp>
#include <tare/detail/operands/transfer.hpp>

namespace tare::detail {

/// What an operand that the bodies read held before the measurement, and the means to put it back.
/// An input's copy is on the host, since it is seldom needed. That of `in_out` data is on the
/// device.
class original_data {
 public:
  original_data(const declaration& declared, const std::string& name) : data_(declared.data) {
    if (declared.role == role::input) on_host_ = host_bytes(data_.bytes(), name);
    download_all(data_, on_host_.get(), [this](const chunk& part) { contents_.add(part); });
  }

  [[nodiscard]] const contents& held() const noexcept { return contents_; }

  // For an input.

  /// Puts back whatever has changed, and says what that was.
  tally undo_changes() {
    tally changed;
    download_all(data_, nullptr, [&](const chunk& now) {
      const chunk before = chunk_of(data_, on_host_.get(), now.first);
      if (are_identical(now, before)) return;
      find_changes(now, before, changed);
      upload(data_, now.first, before.data);
    });
    return changed;
  }

  // For `in_out` data. Both copies have landed only once the device has been synchronized.

  void save(const std::string& name) {
    const std::string advice = format(
        "tare needs that much for a copy of %s, to restore it from. Free some device memory, or "
        "restore the data yourself in a tare::iteration body.",
        name.c_str());
    device_memory copy = allocate_device(data_.bytes(), advice.c_str());
    TARE_CHECK(cudaMemcpy(copy.get(), data_.data, data_.bytes(), cudaMemcpyDefault));
    on_device_ = std::move(copy);
  }

  void restore() {
    TARE_CHECK(cudaMemcpy(const_cast<void*>(data_.data), on_device_.get(), data_.bytes(),
                          cudaMemcpyDefault));
  }

  [[nodiscard]] const void* saved() const noexcept { return on_device_.get(); }
  void free_saved() noexcept { on_device_ = {}; }

 private:
  elements data_;
  contents contents_;
  host_bytes on_host_;
  device_memory on_device_;
};

}  // namespace tare::detail
