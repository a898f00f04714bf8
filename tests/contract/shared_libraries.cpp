// Measurements from shared libraries that are built with hidden visibility, and opened with dlopen.

#include <dlfcn.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "support/library.hpp"
#include "support/testing.hpp"

using namespace testing;

namespace {

tare::result measure_from(const char* file, const std::function<void(cudaStream_t)>& body,
                          const tare::options& given) {
  void* library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  tare::result r;
  reinterpret_cast<decltype(&measure_in_library)>(dlsym(library, "measure_in_library"))(body, given,
                                                                                        r);
  return r;
}

}  // namespace

GPU_TEST("a library sees the rotation of the program that calls it") {
  const tare::device_buffer<char> data(l2_bytes() / 4);
  tare::rotation<char> copies(data);
  tare::options given{tare::mode::graph};
  given.batch_size = 2;
  const auto rotated = [&](cudaStream_t s) { workload::read(s, copies.next(), data.size()); };
  const double here = us(tare::measure(rotated, given).median());
  CHECK(us(measure_from(FIRST_LIBRARY, rotated, given).median()) == near{here, 0.1 * here});
}

GPU_TEST("two libraries and the program take turns on a device") {
  std::mutex lock;
  std::string order;
  const auto body = [&](char name) {
    return [&, name](cudaStream_t s) {
      workload::spin(s, 50);
      std::this_thread::yield();
      const std::lock_guard guard(lock);
      order += name;
    };
  };
  const tare::options given = with_samples(300);
  auto first = std::async(std::launch::async, measure_from, FIRST_LIBRARY, body('a'), given);
  auto second = std::async(std::launch::async, measure_from, SECOND_LIBRARY, body('b'), given);
  for (const tare::result& r : {tare::measure(body('c'), given), first.get(), second.get()}) {
    CHECK(pitfalls(r).empty());
    CHECK(us(r.median()) == spin_of(50));
  }
  CHECK(std::unique(order.begin(), order.end()) - order.begin() == 3);
}
