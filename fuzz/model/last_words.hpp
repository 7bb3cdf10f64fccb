#pragma once

#include <functional>
#include <optional>
#include <string>

namespace tenure::model {

// What a call prints before it aborts, or nothing if it returns. It is left by a long jump, so no
// destructor may be pending in it when it aborts.
std::optional<std::string> last_words(const std::function<void()>& call);

}  // namespace tenure::model
