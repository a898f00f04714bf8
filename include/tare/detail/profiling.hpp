#pragma once

#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <tare/detail/text.hpp>

#if __has_include(<dlfcn.h>)
#include <dlfcn.h>
#endif

namespace tare::detail {

/// With TARE_PROFILE set, each body runs once, ungated, and tare launches nothing of its own.
TARE_DETAIL_COLD inline bool profiling() noexcept {
  const char* value = std::getenv("TARE_PROFILE");
  return value != nullptr && *value != '\0' && std::strcmp(value, "0") != 0;
}

/// A named NVTX range. It uses the toolkit's NVTX library,
/// since the NVTX header would add a fifth to every user's compile time.
class profile_range {
 public:
  TARE_DETAIL_COLD explicit profile_range(const char* name) {
    if (available()) function<int(const char*)>("nvtxRangePushA")(name);
  }
  profile_range(const profile_range&) = delete;
  profile_range& operator=(const profile_range&) = delete;
  TARE_DETAIL_COLD ~profile_range() {
    if (available()) function<int()>("nvtxRangePop")();
  }

  [[nodiscard]] static bool available() noexcept { return symbol("nvtxRangePop") != nullptr; }

 private:
  template <class Signature>
  static Signature* function(const char* name) noexcept {
    return reinterpret_cast<Signature*>(symbol(name));
  }

  TARE_DETAIL_COLD static void* symbol([[maybe_unused]] const char* name) noexcept {
#if __has_include(<dlfcn.h>)
    static void* const library = []() -> void* {
      for (const char* file : {"libnvtx3interop.so.1", "libnvToolsExt.so.1"}) {
        if (void* opened = dlopen(file, RTLD_NOW)) return opened;
      }
      return nullptr;
    }();
    if (library != nullptr) return dlsym(library, name);
#endif
    return nullptr;
  }
};

}  // namespace tare::detail
