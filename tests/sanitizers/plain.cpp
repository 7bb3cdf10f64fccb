// The part of every program that has no sanitizer. It instantiates the same pool as the rest does.
#include <sys/mman.h>

#include "objects.hpp"
#include "support/programs.hpp"

// NOLINTNEXTLINE: the sanitizers' name
extern "C" int __lsan_do_recoverable_leak_check() __attribute__((weak));

tenure::Allocator mapped_memory() {
  return {[](void*, std::size_t bytes, std::size_t) {
            return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
          },
          [](void*, void* block, std::size_t bytes, std::size_t) {
            std::memset(block, 0, bytes);  // which ASan checks, even in plain code
            munmap(block, bytes);
          }};
}

// Overwrites the pointers that finished calls have left on the stack, where they would hide a leak.
static void scrub_stack() {
  char room[1 << 16];
  explicit_bzero(room, sizeof room);
}

void require_no_leaks() {
  scrub_stack();
  REQUIRE(__lsan_do_recoverable_leak_check == nullptr || __lsan_do_recoverable_leak_check() == 0);
}

MeshHandle plain_create(Meshes& meshes) { return meshes.create(); }
void plain_destroy(Meshes& meshes, MeshHandle mesh) { meshes.destroy(mesh); }
tenure::Lease<Mesh> plain_lease(Meshes& meshes, MeshHandle mesh) { return meshes.lease(mesh); }
std::unique_ptr<Meshes> plain_pool() { return std::make_unique<Meshes>("meshes"); }

int plain_sum(Meshes& meshes) {
  int sum = 0;
  for (auto [handle, mesh] : meshes.each()) sum += mesh.count;
  return sum;
}

int main(int /*argc*/, char** argv) { return tenure::test::Program::run(argv); }
