// EnTT's storage on its own, without a registry's signals and look-up of types.
#include <entt/entity/storage.hpp>

#include "operations.hpp"

namespace {

template <class T>
struct Packed {
  using Handle = entt::entity;

  explicit Packed(std::uint32_t count) {
    ids.reserve(count);
    objects.reserve(count);
  }
  template <class Value>
  BENCH_INLINE Handle create(const Value& value) {
    const Handle handle = ids.generate();
    objects.emplace(handle, value);
    return handle;
  }
  BENCH_INLINE void destroy(Handle handle) {
    if (objects.remove(handle)) ids.erase(handle);
  }
  BENCH_INLINE std::uint64_t read(Handle handle) {
    return objects.contains(handle) ? objects.get(handle).words[0] : 0;
  }
  std::uint64_t sum(const std::vector<Handle>& /*live*/) {
    std::uint64_t total = 0;
    if constexpr (entt::component_traits<T>::in_place_delete) {
      for (const auto [handle, object] : objects.reach()) {
        if (handle != entt::tombstone) total += object.words[0];
      }
    } else {
      for (auto at = objects.rbegin(); at != objects.rend(); ++at) total += at->words[0];
    }
    return total;
  }

  entt::storage<entt::entity> ids;
  entt::storage<T> objects;
};

// Its other policy leaves a hole, as Pool does, and so moves nothing.
template <class T>
struct Pinned : T {
  static constexpr bool in_place_delete = true;
};
template <class T>
using InPlace = Packed<Pinned<T>>;

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"packed", operations<Packed>}, {"in_place", operations<InPlace>}});
}
