#include <cstdint>
#include <string>

struct Ship {
  std::string name;
  std::int32_t hull;
};
