// Which pooled object a counted reference lies in.
#pragma once

#include "tracker/locator.hpp"

namespace tenure::detail {

// The object that a reference lay in as the tick `limit` began, if any. It takes no lock.
Ownership owner_at(const HolderRecord& holder, Tick limit, Locator& locator);

}  // namespace tenure::detail
