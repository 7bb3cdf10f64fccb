// The one seam between the modes. Both headers declare the same classes: Observer, Change,
// Relocation and Ticket. tracking_observer.hpp says what each call means.
#pragma once

#include "tenure/detail/mode.hpp"

#if TENURE_TRACKING
#include "tenure/detail/tracking_observer.hpp"
#else
#include "tenure/detail/null_observer.hpp"
#endif
