#include <dlfcn.h>

#include "game.hpp"

PROGRAM(loads_plugins) {
  for (; *arguments != nullptr; ++arguments) {
    void* plugin = dlopen(*arguments, RTLD_NOW);
    REQUIRE(plugin != nullptr);
    reinterpret_cast<PluginEntry*>(dlsym(plugin, "run"))(things);  // host
    dlclose(plugin);
  }
  for (int i = 0; i < 2000; ++i) tenure::frame();
}
