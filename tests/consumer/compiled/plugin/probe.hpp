#pragma once

namespace tare::detail::process_wide {
inline int probe = 0;
}
