// many_stacks OBJECTS: leaks that many objects from 10,000 stacks, to give leakreport work.
#include <array>
#include <string>
#include <utility>

#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

namespace {

tenure::Pool<long> things{"things"};

// Each decimal digit of `path` chooses one of ten functions.
template <int Depth, std::size_t Digit>
void descend(std::size_t path) {
  if constexpr (Depth == 0) {
    things.create();
  } else {
    []<std::size_t... Next>(std::size_t rest, std::index_sequence<Next...>) {
      std::array{descend<Depth - 1, Next>...}[rest % 10](rest / 10);
    }
    (path, std::make_index_sequence<10>());
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::size_t objects = argc > 1 ? std::stoul(argv[1]) : 1'000'000;
  for (std::size_t i = 0; i < objects; ++i) {
    descend<5, 0>(i % 10'000);
    if ((i + 1) * 2000 / objects != i * 2000 / objects) tenure::frame();
  }
}
