#include "tenure/tenure.h"

void leak_from_c(void) {
  tenure_tracker* sounds = tenure_tracker_open("sounds");
  TENURE_CREATED(sounds, 7, 1000);  // from C
  tenure_expect_destroyed(sounds, 7);
}
