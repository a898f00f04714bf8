#pragma once

namespace sim {

/// Null for a function that the double lacks.
void* driver_function(const char* name);
void* nvml_function(const char* name);

template <class Function>
void* erased(Function* function) {
  return reinterpret_cast<void*>(function);
}

}  // namespace sim
