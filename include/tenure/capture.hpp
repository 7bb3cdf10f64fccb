// Controls the capture from inside the program. With debug off, or with the option capture=off,
// nothing is written and both calls return false.
#pragma once

#include "tenure/detail/mode.hpp"
#include "tenure/detail/text.hpp"

namespace tenure {

#if TENURE_TRACKING
// Records from now on to `path` (%p is the process id), with checkpoints and a last save. Without
// a path it keeps the present one, or makes a new file under tenure-captures/. Returns whether the
// first save worked. Objects that were created earlier are included.
TENURE_API bool start_capture(detail::Text path = "");

// Saves now, and returns whether that worked. With a path it writes a snapshot there, once, and
// leaves the recording as it is. Without one it is start_capture().
TENURE_API bool save_capture(detail::Text path = "");
#else
inline bool start_capture(detail::Text /*path*/ = "") { return false; }
inline bool save_capture(detail::Text /*path*/ = "") { return false; }
#endif

}  // namespace tenure
