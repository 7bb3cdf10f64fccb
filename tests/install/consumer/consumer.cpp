// Leaks from two lines of one function, and through a wrapper from two more.
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>

namespace game {

template <class T>
struct Spawner {
  void spawn_pair() {
    first = pool.create(1);
    // room for an edit
    last = pool.create(2);
  }
  void spawn() { last = pool.create(3); }

  tenure::Pool<T> pool{"things"};
  tenure::Handle<T> first, last;
};

}  // namespace game

int main() {
  game::Spawner<int> spawner;
  const auto update = [&] {
    spawner.spawn();
    spawner.spawn();
  };
  for (int frame = 0; frame < 500; ++frame) {
    spawner.spawn_pair();
    update();
    tenure::frame();
  }
}
