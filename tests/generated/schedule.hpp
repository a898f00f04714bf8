#pragma once

#include "generated/body.hpp"
#include "generated/costs.hpp"

namespace generated {

/// Whether the host waits for the GPU in it, so that the host's delays are part of its time.
bool synchronizes(const timed_call& call);

/// How long `count` calls take back to back, from call number `first` on, as a right timer may read
/// it. This shares no code with tare.
range time_of(const timed_call& call, std::int64_t first, std::int64_t count, mode how,
              const costs& machine);

}  // namespace generated
