#pragma once

#include <cstddef>
#include <utility>

#include "double/machine.hpp"

namespace sim {

/// The host's two come first. Managed memory is never migrated, and so takes none of the device's.
enum class space { pageable, pinned, managed, device, pool };

/// Null if the device is full.
void* allocate(device& on, space where, std::size_t bytes);
void release(void* pointer);
/// A page of device memory that belongs to no allocation, as a variable in a module does.
void* module_data();
/// The start and the size of its allocation; null if it is in none.
std::pair<const char*, std::size_t> range_of(const void* pointer);
space space_of(const void* pointer);

}  // namespace sim
