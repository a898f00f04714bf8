#include "double/callbacks.hpp"

#include <string_view>
#include <tare/scope_guard.hpp>

namespace sim {
namespace {

constexpr int driver_domain = 1;
constexpr int invalid_parameter = 1;
constexpr int has_a_subscriber = 39;

/// CUpti_CallbackData.
struct callback_data {
  int site;
  const char* function_name;
  const void* parameters;
  const void* returned;
  const char* symbol_name;
  void* context = nullptr;
  std::uint32_t context_id = 0;
  std::uint64_t* correlation_data = nullptr;
  std::uint32_t correlation_id = 0;
};

thread_local bool is_in_call = false;
thread_local bool is_in_callback = false;

/// These are not CUPTI's own numbers.
unsigned id_of(std::string_view name) {
  static std::map<std::string_view, unsigned> ids;
  return ids.try_emplace(name, static_cast<unsigned>(ids.size() + 1)).first->second;
}

void emit(callback_data data) {
  if (!subscriber.hears_driver || subscriber.muted.count(id_of(data.function_name)) > 0) return;
  data.context = &current_device();
  is_in_callback = true;
  subscriber.call(subscriber.user, driver_domain, id_of(data.function_name), &data);
  is_in_callback = false;
}

}  // namespace

int subscribe(void** handle, callback call, void* user) {
  const std::lock_guard guard(lock());
  if (subscriber.taken || state().cupti_is_taken) return has_a_subscriber;
  subscriber = {true, false, call, user};
  *handle = &subscriber;
  return 0;
}

int enable_domain(unsigned enable, void* handle, int domain) {
  const std::lock_guard guard(lock());
  if (handle != &subscriber || subscriber.call == nullptr) return invalid_parameter;
  if (domain == driver_domain) subscriber.hears_driver = enable != 0;
  return 0;
}

int enable_callback(unsigned enable, void* handle, int domain, unsigned id) {
  const std::lock_guard guard(lock());
  if (handle != &subscriber || domain != driver_domain) return invalid_parameter;
  if (enable != 0) subscriber.muted.erase(id);
  if (enable == 0) subscriber.muted.insert(id);
  return 0;
}

int unsubscribe(void* handle) {
  const std::lock_guard guard(lock());
  if (handle != &subscriber) return invalid_parameter;
  subscriber = {};
  return 0;
}

int finalize_cupti() {
  const std::lock_guard guard(lock());
  subscriber.hears_driver = false;
  return 0;
}

cudaError_t reported(const char* name, const parameters& given, const action& body,
                     const char* symbol) {
  const std::lock_guard guard(lock());
  if (is_in_call) return body();
  is_in_call = true;
  const tare::scope_guard over([] { is_in_call = false; });
  // The runtime's statuses have the numbers of the driver's.
  cudaError_t status = cudaSuccess;
  emit({0, name, given.data(), &status, symbol});
  status = body();
  emit({1, name, given.data(), &status, symbol});
  return status;
}

bool in_callback() { return is_in_callback; }

}  // namespace sim
