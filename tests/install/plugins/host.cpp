// Plays on while each of its arguments in turn replaces ./game.so.
#include <dlfcn.h>

#include <cstdio>
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>

int main(int /*argc*/, char** argv) {
  using Update = void(tenure::Pool<int>&);
  tenure::Pool<int> enemies{"enemies"};
  while (*++argv != nullptr) {
    if (std::rename(*argv, "game.so") != 0) return 1;
    void* const plugin = dlopen("./game.so", RTLD_NOW);
    if (plugin == nullptr) return 2;
    for (int frame = 0; frame < 300; ++frame) {
      reinterpret_cast<Update*>(dlsym(plugin, "update"))(enemies);
      tenure::frame();
    }
    dlclose(plugin);
    if (dlopen("./game.so", RTLD_NOW | RTLD_NOLOAD) != nullptr) return 3;
  }
}
