// One bug in each program. The comments mark the lines that the reports must name.
#include <atomic>
#include <climits>
#include <thread>
#include <vector>

#include "objects.hpp"
#include "support/programs.hpp"
#include "tenure/timeline.hpp"

extern "C" void __sanitizer_set_death_callback(void (*)())  // NOLINT: the sanitizers' name
    __attribute__((weak));

namespace {

Meshes meshes{"meshes"};

MeshHandle load() {
  const MeshHandle mesh = meshes.create();  // load
  meshes.describe(mesh, "teapot");
  return mesh;
}

Mesh* escape(MeshHandle mesh) {
  return meshes.lease(mesh).get();  // escape
}

PROGRAM(kept_past_lease) {
  Mesh* mesh = escape(load());  // kept_past_lease: caller
  mesh->count = 1;              // kept_past_lease
}

PROGRAM(kept_past_each) {
  load();
  Mesh* last = nullptr;
  for (auto [handle, mesh] : meshes.each()) last = &mesh;  // each
  last->count = 1;                                         // kept_past_each
}

PROGRAM(kept_past_plain_lease) {
  Mesh* mesh = plain_lease(meshes, load()).get();
  mesh->count = 1;  // kept_past_plain_lease
}

PROGRAM(kept_across_growth) {
  const MeshHandle first = load();
  Mesh* mesh = escape(first);
  for (int i = 0; i < 10000; ++i) meshes.create();
  const auto lease = meshes.lease(first);
  mesh->count = 1;  // kept_across_growth
}

PROGRAM(used_after_destroy) {
  const MeshHandle handle = load();
  Mesh* mesh = escape(handle);
  meshes.destroy(handle);  // destroy
  mesh->count = 1;         // used_after_destroy
  meshes.create();         // reuse
}

PROGRAM(written_before_growth) {
  const MeshHandle handle = load();
  Mesh* mesh = escape(handle);
  meshes.destroy(handle);
  mesh->count = 1;
  meshes.reserve(1000);
  meshes.create();
}

PROGRAM(used_under_new_owner) {
  const MeshHandle handle = load();
  Mesh* mesh = escape(handle);
  meshes.destroy(handle);                              // evict
  REQUIRE(meshes.create().index() == handle.index());  // new owner
  mesh->count = 1;                                     // used_under_new_owner
}

PROGRAM(got_and_used_after_flush) {
  FixedMeshes fixed{"meshes", 4, {.allocator = mapped_memory()}};
  const MeshHandle handle = fixed.create();
  Mesh* mesh = fixed.get(handle);  // get
  fixed.destroy_later(handle);     // destroy_later
  mesh->count = 1;
  fixed.flush();
  mesh->count = 2;  // got_and_used_after_flush
}

PROGRAM(used_after_its_pool) {
  Mesh* mesh = nullptr;
  {
    FixedMeshes fixed{"meshes", 4};
    mesh = fixed.get(fixed.create());  // short-lived pool
  }
  mesh->count = 1;  // used_after_its_pool
}

template <std::size_t Size>
void overflow() {
  tenure::FixedPool<Bytes<Size>> pool{"bytes", 2};
  volatile char* volatile first = pool.get(pool.create())->data;  // small object
  pool.get(pool.create())->data[0] = 1;
  first[Size - 1] = 1;
  first[Size] = 1;  // overflow
}

PROGRAM(overflow_1) { overflow<1>(); }
PROGRAM(overflow_4) { overflow<4>(); }
PROGRAM(overflow_12) { overflow<12>(); }
PROGRAM(overflow_64) { overflow<64>(); }

// These leak on a thread of their own, whose registers and stack cannot keep a pointer.
PROGRAM(leaked_by_destroyed_object) {
  static auto* const immortal = new FixedMeshes{"immortal", 4};
  on_threads(1, [](int) {
    const MeshHandle mesh = immortal->create();
    immortal->lease(mesh)->borrowed = new int[11];  // leaked_by_destroyed_object
    immortal->destroy(mesh);
  });
}

PROGRAM(leaked_by_live_object) {
  static auto* const immortal = new FixedMeshes{"immortal", 4};
  on_threads(1, [](int) {
    const MeshHandle mesh = immortal->create();
    immortal->lease(mesh)->borrowed = new int[11];  // leaked_by_live_object
    immortal->get(mesh)->borrowed = nullptr;
  });
}

// Takes each of the tracker's locks.
void exercise_tracker(MeshHandle mesh) {
  FixedMeshes own{"own", 64};
  const tenure::Scope scope{"scope"};
  const auto guard = scope.enter();
  own.describe(own.create(), "label");
  std::vector<tenure::Lease<Mesh>> leases(40);
  for (auto& lease : leases) lease = meshes.lease(mesh);
  tenure::mark("mark");
  tenure::frame();
}

// The threads take turns, but by nothing that orders their accesses.
PROGRAM(race) {
  const MeshHandle mesh = load();
  std::atomic<bool> done = false;
  std::thread other([&] {
    meshes.lease(mesh)->count = 1;  // race: first
    exercise_tracker(mesh);
    done.store(true, std::memory_order_relaxed);
  });
  while (!done.load(std::memory_order_relaxed)) std::this_thread::yield();
  exercise_tracker(mesh);
  meshes.lease(mesh)->count = 2;  // race: second
  other.join();
}

PROGRAM(signed_overflow) {
  const auto mesh = meshes.lease(load());
  mesh->count = INT_MAX;
  mesh->count = mesh->count + 1;
}

PROGRAM(own_death_callback) {
  __sanitizer_set_death_callback([] { std::fputs("last words\n", stderr); });
  tenure::frame();
  Mesh* mesh = escape(load());
  tenure::frame();
  mesh->count = 1;
}

}  // namespace
