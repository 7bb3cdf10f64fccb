// Correct programs, about which no tool may say a word.
#include <sys/wait.h>
#include <unistd.h>

#include <mutex>
#include <thread>
#include <vector>

#include "objects.hpp"
#include "support/programs.hpp"
#include "tenure/capture.hpp"
#include "tenure/timeline.hpp"

// NOLINTBEGIN: the sanitizers' names
extern "C" void __asan_poison_memory_region(const volatile void*, std::size_t)
    __attribute__((weak));
// A program may have its own.
extern "C" const char* __lsan_default_options() { return "max_leaks=10"; }
// NOLINTEND

namespace {

template <class Pool>
void fill(Pool& pool) {
  on_threads(1, [&](int) {
    for (int i = 0; i < 100; ++i) pool.create();
    for (auto [handle, mesh] : pool.each()) mesh.vertices = std::make_unique<int[]>(7);
  });
}

PROGRAM(pool_never_destroyed) {
  static auto* const heap = new Meshes{"heap"};
  static auto* const mapped = new Meshes{"mapped", {.allocator = mapped_memory()}};
  fill(*heap);
  fill(*mapped);
}

PROGRAM(leak_check_in_mid_run) {
  Meshes heap{"heap"};
  FixedMeshes mapped{"mapped", 100, {.allocator = mapped_memory()}};
  fill(heap);
  fill(mapped);
  require_no_leaks();

  const auto lease = heap.lease(heap.handles()[0]);
  heap.destroy_later(heap.handles()[1]);
  mapped.get(mapped.handles()[0])->vertices = std::make_unique<int[]>(3);
  require_no_leaks();
}

PROGRAM(memory_given_back) {
  Meshes growing{"growing", {.allocator = mapped_memory()}};
  FixedMeshes fixed{"fixed", 1000, {.allocator = mapped_memory()}};
  fill(growing);
  fill(fixed);
  fixed.clear();
  growing = Meshes{"replacement"};
}

PROGRAM(threads_lease_one_object) {
  Meshes meshes{"meshes"};
  const MeshHandle mesh = meshes.create();
  on_threads(3, [&](int) {
    for (int i = 0; i < 5000; ++i) {
      REQUIRE(meshes.lease(mesh)->count == 0);
      for (auto [handle, visited] : meshes.each()) REQUIRE(visited.count == 0);
    }
  });
  auto lease = meshes.lease(mesh);
  on_threads(1, [&](int) { lease.reset(); });
}

PROGRAM(nested_leases) {
  FixedMeshes meshes{"meshes", 4};
  const MeshHandle first = meshes.create();
  Mesh* got = meshes.get(meshes.create());
  for (auto [handle, mesh] : meshes.each()) {
    for (auto [other_handle, other] : meshes.each()) mesh.count = other.count + 1;
    meshes.lease(handle)->count = 1;
    mesh.count = 2;
  }
  got->count = 3;

  std::vector<tenure::Lease<Mesh>> leases(100);
  for (auto& lease : leases) lease = meshes.lease(first);
  meshes.destroy_later(first);
  for (auto& lease : leases) {
    lease->count = 4;
    lease.reset();
  }
  REQUIRE(meshes.flush() == 1);
}

PROGRAM(mixed_with_plain_code) {
  const std::unique_ptr<Meshes> meshes = plain_pool();
  for (int i = 0; i < 200; ++i) {
    const MeshHandle theirs = plain_create(*meshes);
    const MeshHandle ours = meshes->create();
    plain_lease(*meshes, ours)->count = 1;
    meshes->lease(theirs)->count = 1;
    i % 2 == 0 ? plain_destroy(*meshes, ours) : static_cast<void>(meshes->destroy(theirs));
  }
  REQUIRE(plain_sum(*meshes) == 200);
}

// As containers with room inside them do.
PROGRAM(object_poisons_itself) {
  tenure::FixedPool<Bytes<64>> pool{"bytes", 1};
  const auto lease = pool.lease(pool.create());
  if (__asan_poison_memory_region != nullptr) __asan_poison_memory_region(lease->data + 32, 32);
}

// Threads with pools of their own and one that they share, while captures are being saved.
PROGRAM(busy_threads) {
  Meshes shared{"shared"};
  std::mutex mutex;
  on_threads(4, [&](int id) {
    for (int round = 0; round < 20; ++round) {
      const tenure::Scope scope{"round"};
      const auto guard = scope.enter();
      Meshes own{"own"};
      for (int i = 0; i < 40; ++i) own.describe(own.create(), "mesh");
      own.destroy_later(own.handles()[0]);
      if (id == 0) tenure::frame();
      if (id == 1) REQUIRE(!tenure::census().empty() && !scope.survivors().empty());
      if (id == 2) REQUIRE(tenure::save_capture());
      const std::lock_guard lock(mutex);
      shared.lease(shared.create())->count = 1;
      if (round % 2 == 0) shared.clear();
    }
  });
}

// The thread that holds the lease is not in the child.
PROGRAM(forks_beside_a_lease) {
  static Meshes meshes{"meshes"};
  const MeshHandle mesh = meshes.create();
  tenure::Lease<Mesh> lease;
  on_threads(1, [&](int) { lease = meshes.lease(mesh); });
  const pid_t child = fork();
  if (child == 0) std::exit(meshes.destroy(mesh) ? 0 : 1);
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

// Each process forks just after the tracker has started a thread in it.
PROGRAM(forks) {
  static Meshes meshes{"meshes"};
  tenure::frame();
  pid_t child = 0;
  for (int generation = 0; generation < 8 && child == 0; ++generation) {
    child = fork();
    meshes.create();
    tenure::frame();
  }
  int status = 0;
  REQUIRE(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
}

}  // namespace
