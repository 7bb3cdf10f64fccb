#pragma once

namespace tenure::detail {

// Until the first frame(), brings the clock up to the time. Returns false from then on. All that
// came before the first call happened at tick 0, as nothing was keeping the time.
bool follow_the_time();

}  // namespace tenure::detail
