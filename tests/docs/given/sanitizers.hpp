#include <tenure/pool.hpp>

struct Mesh {
  int count;
};
extern tenure::Pool<Mesh> meshes;
extern tenure::Handle<Mesh> handle;
