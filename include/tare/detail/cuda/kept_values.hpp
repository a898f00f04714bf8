#pragma once

#include <tare/detail/cuda/status.hpp>

namespace tare::detail {

template <class Returned>
constexpr void refuse_status() noexcept {
  static_assert(
      !is_status<std::decay_t<Returned>>,
      "the body returns a status code, which would be ignored: wrap the call in TARE_CHECK");
}

/// Owns values of any type, and destroys them in reverse order, as a scope would.
class kept_values {
 public:
  kept_values() noexcept = default;
  kept_values(kept_values&& other) noexcept : newest_(std::exchange(other.newest_, nullptr)) {}
  kept_values(const kept_values&) = delete;
  kept_values& operator=(const kept_values&) = delete;
  kept_values& operator=(kept_values&&) = delete;
  ~kept_values() {
    while (newest_ != nullptr) delete std::exchange(newest_, newest_->older);
  }

  /// Keeps what `make()` returns, which needn't be movable.
  template <class Make>
  auto& add(const Make& make) {
    auto* added = new holder<decltype(make())>(make);
    added->older = std::exchange(newest_, added);
    return added->value;
  }

  /// Calls a user's function, and keeps what it returns if letting go of that could do anything.
  template <class F, class... Args>
  void add_result_of(F& callable, Args... args) {
    using returned = std::invoke_result_t<F&, Args...>;
    refuse_status<returned>();
    if constexpr (std::is_void_v<returned> || std::is_trivially_destructible_v<returned>) {
      static_cast<void>(callable(args...));
    } else {
      add([&] { return callable(args...); });
    }
  }

 private:
  struct node {
    node() = default;
    node(const node&) = delete;
    node& operator=(const node&) = delete;
    virtual ~node() = default;
    node* older = nullptr;
  };

  template <class T>
  struct holder final : node {
    template <class Make>
    explicit holder(const Make& make) : value(make()) {}
    T value;
  };

  node* newest_ = nullptr;
};

}  // namespace tare::detail
