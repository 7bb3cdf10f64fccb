#pragma once

namespace tenure::detail {

// Adds to a report of AddressSanitizer, if the address is in or beside a tracked block.
void explain_block(const void* address);

}  // namespace tenure::detail
