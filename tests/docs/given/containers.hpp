#include <tenure/pool.hpp>

struct Texture {};
struct Stats {
  int draws;
};
void show(const Stats& stats);
extern tenure::Pool<Texture> textures;
extern tenure::Handle<Texture> h;
