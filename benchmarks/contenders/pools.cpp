#include "operations.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/pool.hpp"

namespace {

template <class Pool>
struct In {
  using T = typename Pool::value_type;
  using Handle = tenure::Handle<T>;

  explicit In(std::uint32_t count) { pool.reserve(count); }
  BENCH_INLINE Handle create(const T& value) { return pool.create(value); }
  BENCH_INLINE void destroy(Handle handle) { pool.destroy(handle); }
  BENCH_INLINE std::uint64_t read(Handle handle) {
    const auto object = pool.try_lease(handle);
    return object ? object->words[0] : 0;
  }
  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    for (const auto [handle, object] : pool.each()) total += object.words[0];
    return total;
  }

  Pool pool{"objects"};
};

template <class T>
using InPool = In<tenure::Pool<T>>;
template <class T>
using InDensePool = In<tenure::DensePool<T>>;

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"Pool", operations<InPool>}, {"DensePool", operations<InDensePool>}});
}
