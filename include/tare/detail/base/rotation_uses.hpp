#pragma once

#include <tare/detail/base/linkage.hpp>
#include <tare/detail/base/standard.hpp>

namespace tare::detail::process_wide {

/// How often this thread has called `rotation::next`. One batch may be too short to push a
/// rotation's first copies out of L2 before the next batch reads them, so L2 is flushed before each
/// batch of a body whose own calls raise this count.
TARE_DETAIL_PROCESS_WIDE inline thread_local std::uint64_t rotation_uses = 0;

}  // namespace tare::detail::process_wide
