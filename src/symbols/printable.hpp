#pragma once

#include <string>
#include <string_view>

namespace tenure {

// Text from a program or a file as it is safe to show on one line of a terminal: control characters
// and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

}  // namespace tenure
