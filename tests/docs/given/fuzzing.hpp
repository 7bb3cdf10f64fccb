#include <tenure/pool.hpp>

struct Enemy {};
struct World {
  tenure::Pool<Enemy>& enemies();
  tenure::Handle<Enemy> spawn(int health);
  void kill(tenure::Handle<Enemy> enemy);
  void step();
  int score() const;
};
