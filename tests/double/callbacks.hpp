#pragma once

// CUPTI's callbacks for the driver's calls. This needs none of CUPTI's headers.

#include <cstring>

#include "double/machine.hpp"

namespace sim {

using callback = void (*)(void* user, int domain, unsigned id, const void* data);

/// The process's one subscriber. It outlasts a `reset`.
struct subscriber_slot {
  bool taken = false;
  bool hears_driver = false;
  callback call = nullptr;
  void* user = nullptr;
  std::set<unsigned> muted{};
};

inline subscriber_slot subscriber;

/// CUPTI's functions, which return a `CUptiResult`.
int subscribe(void** handle, callback call, void* user);
int enable_domain(unsigned enable, void* handle, int domain);
int enable_callback(unsigned enable, void* handle, int domain, unsigned id);
int unsubscribe(void* handle);
/// Ends the callbacks, and the subscriber isn't told.
int finalize_cupti();

/// A call's arguments, laid out as a struct of them would be.
class parameters {
 public:
  template <class... Fields>
  parameters(Fields... fields) {
    (add(fields), ...);
  }

  [[nodiscard]] const void* data() const { return bytes_.data(); }

 private:
  template <class Field>
  void add(Field field) {
    constexpr std::size_t size = sizeof(Field);  // NOLINT(bugprone-sizeof-expression)
    const std::size_t offset = (end_ + size - 1) / size * size;
    end_ = offset + size;
    std::memcpy(&bytes_.at(offset), static_cast<const void*>(&field), size);
  }

  alignas(void*) std::array<char, 64> bytes_{};
  std::size_t end_ = 0;
};

/// Runs `body` between the two callbacks for the driver's function `name`, which is a literal.
/// The calls that `body` or a callback makes get none. `symbol` is a launch's kernel.
cudaError_t reported(const char* name, const parameters& given, const action& body,
                     const char* symbol = nullptr);

/// Whether this thread is in one.
bool in_callback();

}  // namespace sim
