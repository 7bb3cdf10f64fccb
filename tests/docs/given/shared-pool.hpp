#include <string>

struct Mesh {
  void upload();
  std::string name;
};
struct Jobs {
  void parallel_for(std::size_t /*count*/, auto job) { job(0); }
};
extern Jobs jobs;
