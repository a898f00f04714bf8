#pragma once

#include <cstddef>

#include "double/machine.hpp"

namespace sim {

enum class space { pageable, pinned, device, pool };

/// Null if the device is full.
void* allocate(device& on, space where, std::size_t bytes);
void release(void* pointer);
/// A page of device memory that belongs to no allocation, as a variable in a module does.
void* module_data();
space space_of(const void* pointer);

}  // namespace sim
