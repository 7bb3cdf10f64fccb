/* Loads two sounds for each level, and frees one. */
#include <tenure/tenure.h>

int main(void) {
  tenure_tracker* sounds = tenure_tracker_open("sounds");
  const tenure_scope game = tenure_scope_begin("game");
  for (int id = 0; id < 12; id += 2) {
    const tenure_scope level = tenure_scope_begin("level");
    tenure_mark("level");
    for (int i = 0; i < 2; ++i) TENURE_CREATED(sounds, id + i, 100);
    tenure_describe(sounds, (uint64_t)id, "music", 0);

    tenure_scope_enter(game);
    TENURE_CREATED(sounds, id + 100, 1);
    tenure_scope_leave(game);
    tenure_keep(sounds, (uint64_t)id + 100);
    for (int frame = 0; frame < 200; ++frame) {
      tenure_lease_end(TENURE_LEASE(sounds, id));
      TENURE_MAY_RELOCATE(sounds);
      TENURE_USED(sounds, id + 1);
      tenure_frame();
    }
    TENURE_DESTROYED(sounds, id + 1);
    tenure_scope_end(level);
  }
  tenure_scope_end(game);
  TENURE_CLEARED(sounds);
  tenure_tracker_close(sounds);
  return sounds == NULL;
}
