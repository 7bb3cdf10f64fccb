#include <tenure/pool.hpp>

struct Enemy {};
void draw(const Enemy* enemy);
extern tenure::Pool<Enemy> enemies;
extern tenure::Handle<Enemy> h;
