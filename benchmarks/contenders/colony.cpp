// plf::colony checks nothing. Its handle is an iterator, as erasing by pointer needs a search.
#include <plf_colony.h>

#include "operations.hpp"

namespace {

template <class T>
struct InColony {
  using Handle = typename plf::colony<T>::iterator;

  explicit InColony(std::uint32_t count) { objects.reserve(count); }
  Handle create(const T& value) { return objects.insert(value); }
  void destroy(const Handle& handle) { objects.erase(handle); }
  static std::uint64_t read(const Handle& handle) { return handle->words[0]; }
  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    for (const T& object : objects) total += object.words[0];
    return total;
  }

  plf::colony<T> objects;
};

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"colony", operations<InColony>}});
}
