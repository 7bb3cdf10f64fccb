#include <cstddef>
#include <memory>
#include <vector>

using Index = std::size_t;
struct Event {};
struct Enemy {
  Enemy split();
};
extern unsigned name, width, height;
extern std::vector<Enemy> enemies;
extern tenure::Tracker tracker;
