// What the small programs of this suite keep in their pools.
#pragma once

#include <cstddef>
#include <memory>
#include <thread>
#include <vector>

#include "tenure/pool.hpp"

struct Mesh {
  std::unique_ptr<int[]> vertices = std::make_unique<int[]>(25);
  int* borrowed = nullptr;
  volatile int count = 0;  // so that the optimiser keeps every access
};

using Meshes = tenure::Pool<Mesh>;
using FixedMeshes = tenure::FixedPool<Mesh>;
using MeshHandle = tenure::Handle<Mesh>;

template <std::size_t Size>
struct Bytes {
  volatile char data[Size];
};

// Memory that does not come from malloc. All of it is written to when it is given back.
tenure::Allocator mapped_memory();

template <class Work>
void on_threads(int count, Work work) {
  std::vector<std::thread> threads;
  while (count-- > 0) threads.emplace_back(work, count);
  for (std::thread& thread : threads) thread.join();
}

// Asks LeakSanitizer, if the program has it.
void require_no_leaks();

// These are in code that is never built with a sanitizer.
MeshHandle plain_create(Meshes& meshes);
void plain_destroy(Meshes& meshes, MeshHandle mesh);
int plain_sum(Meshes& meshes);
tenure::Lease<Mesh> plain_lease(Meshes& meshes, MeshHandle mesh);
std::unique_ptr<Meshes> plain_pool();
