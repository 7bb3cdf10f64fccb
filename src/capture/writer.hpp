#pragma once

#include "capture/format.hpp"
#include "tracker/records.hpp"

namespace tenure::capture {

// Saves the records as they stood at the last frame, and returns null or the cause of failure. It
// neither allocates nor locks, and other threads may go on changing the records. One call at a
// time.
const char* write(const detail::Records& records, Ending ending, const char* path);

}  // namespace tenure::capture
