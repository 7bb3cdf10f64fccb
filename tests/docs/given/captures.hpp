#include <gmock/gmock.h>

#include <string>
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>

struct Level {
  bool update();
};
struct Chunk {
  tenure::Scope scope;
  tenure::Handle<std::string> mesh;
  std::string file;
};
struct Streamer {
  void load(Chunk& chunk);
  tenure::Pool<std::string> meshes;
};
void load_and_unload_a_level();
