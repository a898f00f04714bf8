#pragma once

#include <tare/detail/base/linkage.hpp>
#include <tare/detail/base/standard.hpp>

namespace tare::detail::process_wide {

/// Rises whenever a call of a body has ended, so that a supervisor can tell a long measurement from
/// an endless kernel. Null without a supervisor.
TARE_DETAIL_PROCESS_WIDE inline std::atomic<std::uint64_t>* heartbeat = nullptr;

}  // namespace tare::detail::process_wide
