#pragma once

namespace tenure::detail {

// Until the first frame(), brings the clock up to the time. Returns false from then on.
bool follow_the_time();

}  // namespace tenure::detail
