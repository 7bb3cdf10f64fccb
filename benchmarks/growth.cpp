// The rarer work, to be run at two sizes: PROGRAM CASE COUNT. A time for one unit of work that
// rises with the count shows a cost that grows faster than the work.
#include <deque>

#include "measure.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/pool.hpp"
#include "tenure/save.hpp"
#include "tenure/shared_pool.hpp"
#include "tenure/timeline.hpp"

namespace {

using Object = Plain<64>;

template <class Pool>
auto fill(Pool& pool, std::size_t count) {
  std::vector<typename Pool::handle_type> handles(count);
  for (auto& handle : handles) handle = pool.create({{1}});
  return handles;
}

void grow_and_clear(Arguments& arguments) {
  const std::uint32_t count = arguments.number();
  tenure::Pool<Named> pool{"named"};
  measure("grow", count, [&] {
    for (std::uint32_t i = 0; i < count; ++i) (void)pool.create();
  });
  measure("clear", count, [&] { pool.clear(); });
}

void sparse(Arguments& arguments) {
  tenure::Pool<Object> pool{"objects"};
  const auto handles = fill(pool, arguments.number());
  for (const std::uint32_t at : shuffled(handles.size())) {
    if (pool.size() > handles.size() / 1000) pool.destroy(handles[at]);
  }
  for (int pass = 0; pass < 10; ++pass) {
    measure("visit", pool.size(), [&] {
      std::uint64_t total = 0;
      for (const auto [handle, object] : pool.each()) total += object.words[0];
      require(total == pool.size(), "every object to be visited");
    });
  }
}

void tiny_pools(Arguments& arguments) {
  const std::uint32_t count = arguments.number();
  measure("pool", count, [&] {
    std::deque<tenure::Pool<Object>> pools;
    while (pools.size() < count) fill(pools.emplace_back("tiny"), 4);
  });
}

template <class Work>
[[gnu::noinline]] void recurse(std::uint32_t depth, const Work& work) {
  depth == 0 ? work() : recurse(depth - 1, work);
  __asm__ volatile("");  // no tail call
}

void deep_stack(Arguments& arguments) {
  constexpr std::size_t kPairs = 1000;
  const std::uint32_t depth = arguments.number();
  tenure::Pool<Object> pool{"objects"};
  recurse(depth, [&] {
    measure("pair", kPairs, [&] {
      for (std::size_t i = 0; i < kPairs; ++i) pool.destroy(pool.create());
    });
  });
}

// Leaks 100 objects from each stack over 2,000 frames, which also gives leakreport work.
void many_stacks(Arguments& arguments) {
  const std::uint32_t stacks = arguments.number();
  tenure::Pool<Plain<8>> pool{"objects"};
  const auto create_from_each = [&] {
    for (std::uint32_t path = 0; path < stacks; ++path) {
      descend<18>(path, [&] { (void)pool.create(); });
      if (path % (stacks / 20 + 1) == 0) tenure::frame();
    }
  };
  measure("new", stacks, create_from_each);
  for (int pass = 1; pass < 100; ++pass) measure("known", stacks, create_from_each);
}

void timeline(Arguments& arguments) {
  constexpr std::size_t kCalls = 1000;
  tenure::Pool<Object> pool{"objects"};
  const tenure::Scope level{"level"};
  fill(pool, arguments.number());
  tenure::frame();
  measure("frame", kCalls, [] {
    for (std::size_t i = 0; i < kCalls; ++i) tenure::frame();
  });
  measure("scope", kCalls, [&] {
    for (std::size_t i = 0; i < kCalls; ++i) {
      const tenure::Scope scope{"short"};
      pool.destroy(pool.create());
    }
  });
}

// The longest of 2,000 frames that each replace and lease 1,000 objects.
void frames(Arguments& arguments) {
  tenure::Pool<Object> pool{"objects"};
  auto handles = fill(pool, arguments.number());
  std::mt19937 random(1);
  const auto play = [&] {
    for (int i = 0; i < 1000; ++i) {
      auto& handle = handles[random() % handles.size()];
      pool.destroy(handle);
      handle = pool.create();
      ++pool.lease(handles[random() % handles.size()])->words[0];
    }
    tenure::frame();
  };
  play();
  double longest = 0;
  for (int i = 0; i < 2000; ++i) longest = std::max(longest, elapsed(CLOCK_MONOTONIC, play));
  report("longest", longest);
}

// For timing from outside.
void start_and_exit(Arguments& arguments) {
  static tenure::Pool<Object> pool{"objects"};
  fill(pool, arguments.number());
  tenure::frame();
}

// Two steps to create and two to destroy, with the fences in no order.
void deferred(Arguments& arguments) {
  const std::vector<std::uint32_t> fences = shuffled(arguments.number());
  tenure::Pool<Object> pool{"objects"};
  std::vector<tenure::Handle<Object>> handles(fences.size());
  measure("construct", fences.size(), [&] {
    for (auto& handle : handles) handle = pool.allocate();
    for (const auto handle : handles) pool.construct(handle);
  });
  measure("flush", fences.size(), [&] {
    for (std::size_t i = 0; i < fences.size(); ++i) pool.destroy_later(handles[i], fences[i] % 4);
    for (std::uint64_t fence = 0; fence < 4; ++fence) pool.flush(fence);
  });
  require(pool.stats().waiting == 0, "all to be flushed");
}

void packed(Arguments& arguments) {
  const std::vector<std::uint32_t> keys = shuffled(arguments.number());
  tenure::DensePool<Object> pool{"objects"};
  for (const std::uint32_t key : keys) (void)pool.create({{key}});
  measure("sort", keys.size(), [&] {
    pool.sort([](const Object& a, const Object& b) { return a.words[0] < b.words[0]; });
  });
  measure("erase_if", keys.size(), [&] {
    pool.erase_if([](const Object& object) { return object.words[0] % 2 == 0; });
    pool.shrink_to_fit();
  });
}

void copies(Arguments& arguments) {
  tenure::Pool<Plain<8>> origin{"objects", {.seed = 1}};
  const auto handles = fill(origin, arguments.number());
  std::vector<std::byte> bytes;
  measure("save", handles.size(), [&] {
    save(origin, bytes, [](auto& out, const Plain<8>& object) { out.write(object.words[0]); });
  });
  tenure::Pool<Plain<8>> loaded{"objects"};
  measure("load", handles.size(), [&] {
    const auto read = [](tenure::SaveReader& in) { return Plain<8>{{in.read<std::uint64_t>()}}; };
    require(static_cast<bool>(load(loaded, bytes, read)), "the save to load");
  });
  tenure::Pool<Plain<8>> mirror{"objects", {.seed = 1}};
  const std::vector<std::uint32_t> order = shuffled(handles.size());
  measure("create_at", handles.size(), [&] {
    for (const std::uint32_t at : order) (void)mirror.create_at(handles[at]);
  });
  require(mirror.size() == handles.size(), "every handle to be mirrored");
}

void shared(Arguments& arguments) {
  tenure::SharedPool<Plain<8>> pool{"objects"};
  std::vector<tenure::Ref<Plain<8>>> refs(arguments.number());
  measure("create", refs.size(), [&] {
    for (auto& ref : refs) ref = pool.create();
  });
  measure("copy", refs.size(), [&] { require(std::vector(refs).back() == refs.back(), "a copy"); });
  measure("find", refs.size(), [&] {
    for (const auto& ref : refs) require(pool.find(ref.get()) == ref.handle(), "its handle");
  });
  measure("collect", refs.size(), [&] {
    for (auto& ref : refs) ref.reset();
    require(pool.collect() == refs.size(), "all to die");
  });
}

}  // namespace

int main(int /*count*/, char** words) {
  Arguments(words).choose({{"grow_and_clear", grow_and_clear},
                           {"sparse", sparse},
                           {"tiny_pools", tiny_pools},
                           {"deep_stack", deep_stack},
                           {"many_stacks", many_stacks},
                           {"timeline", timeline},
                           {"frames", frames},
                           {"start_and_exit", start_and_exit},
                           {"deferred", deferred},
                           {"packed", packed},
                           {"copies", copies},
                           {"shared", shared}});
}
