// The packed, shared and concurrent pools under AddressSanitizer: bugs, and then correct use. The
// comments mark the lines that the reports must name.
#include <algorithm>
#include <random>

#include "objects.hpp"
#include "support/programs.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/save.hpp"
#include "tenure/shared_pool.hpp"

namespace {

using Rows = tenure::ColumnPool<Mesh, Bytes<1>, Bytes<4>, Bytes<12>, Mesh>;

// One of each, with a few objects.
struct Pools {
  explicit Pools(tenure::Allocator allocator = {})
      : dense("dense", {.allocator = allocator}),
        rows("rows", {.allocator = allocator}),
        shared("shared", {.allocator = allocator}),
        concurrent("concurrent", 100, {.allocator = allocator}) {
    for (int i = 0; i < 21; ++i) add();
  }

  void add() {
    in_dense = dense.create();            // dense: create
    in_rows = rows.create();              // rows: create
    in_shared = shared.create();          // shared: create
    in_concurrent = concurrent.create();  // concurrent: create
  }

  tenure::DensePool<Mesh> dense;
  Rows rows;
  tenure::SharedPool<Mesh> shared;
  tenure::ConcurrentPool<Mesh> concurrent;
  MeshHandle in_dense, in_rows, in_concurrent;  // the last object of each
  tenure::Ref<Mesh> in_shared;
};

void poke(volatile void* at) {
  *static_cast<volatile char*>(at) = 1;  // poke
}

template <class Lease>
volatile void* escape(const Lease& lease) {
  return &lease->count;
}

// The column is "1", "4" or "12".
volatile void* escape(const Rows& rows, MeshHandle handle, const std::string& column) {
  const auto [one, four, twelve, mesh] = rows.lease(handle);  // rows: lease
  return const_cast<char*>(column == "1" ? one.data : column == "4" ? four.data : twelve.data + 11);
}

PROGRAM(past_lease) {
  Pools pools;
  const std::string pool = arguments[0];
  volatile void* kept = nullptr;
  if (pool == "dense") kept = escape(pools.dense.lease(pools.in_dense));  // dense: lease
  if (pool == "shared") kept = escape(pools.in_shared.lease());           // shared: lease
  if (pool == "concurrent") {
    kept = escape(pools.concurrent.lease(pools.in_concurrent));  // concurrent: lease
  }
  if (pool == "rows") kept = escape(pools.rows, pools.in_rows, arguments[1]);
  poke(kept);
}

PROGRAM(past_arrow) {
  Pools pools;
  volatile void* kept = &pools.in_shared->count;  // arrow
  poke(kept);
}

PROGRAM(past_destroy_in_each) {
  tenure::DensePool<Bytes<8>> dense{"dense"};
  for (int i = 0; i < 3; ++i) dense.create();
  for (auto [handle, bytes] : dense.each()) {
    dense.destroy(handle);
    poke(bytes.data);
    std::_Exit(0);
  }
}

PROGRAM(past_shrinking) {
  Pools pools;
  Mesh* kept = pools.in_shared.get();
  pools.in_shared.reset();
  pools.shared.collect();  // shrinking: collect
  pools.shared.shrink_to_fit();
  poke(&kept->count);
}

PROGRAM(past_span) {
  Pools pools;
  volatile void* kept = nullptr;
  {
    const auto span = pools.rows.column<Bytes<4>>();  // span
    kept = span[20].data;
  }
  poke(kept);
}

PROGRAM(beyond_span) {
  Pools pools;
  const auto span = pools.dense.span(0, 10);
  poke(&span[10].count);
}

PROGRAM(beyond_array) {
  Pools pools;
  const auto span = pools.dense.span();
  poke(&span[span.size()].count);
}

PROGRAM(past_move) {
  Pools pools;
  volatile void* kept = escape(pools.rows, pools.in_rows, arguments[0]);
  pools.rows.destroy(pools.rows.handles()[0]);
  const auto lease = pools.rows.lease(pools.in_rows);
  poke(kept);
}

PROGRAM(past_collection) {
  Pools pools;
  Mesh* kept = pools.in_shared.get();
  pools.in_shared.reset();
  kept->count = 1;
  pools.shared.collect();  // collect
  poke(&kept->count);
}

PROGRAM(past_concurrent_flush) {
  Pools pools;
  Mesh* kept = pools.concurrent.get(pools.in_concurrent);
  pools.concurrent.destroy_later(pools.in_concurrent);  // request
  kept->count = 1;
  pools.concurrent.flush();
  poke(&kept->count);
}

// Four blocks of 44 bytes.
PROGRAM(leaked_in_each_container) {
  static auto* const pools = new Pools;
  on_threads(1, [](int) {
    pools->dense.lease(pools->in_dense)->borrowed = new int[11];
    pools->rows.lease(pools->in_rows).get<Mesh>().borrowed = new int[11];
    pools->in_shared->borrowed = new int[11];
    pools->concurrent.lease(pools->in_concurrent)->borrowed = new int[11];
    pools->dense.destroy(pools->dense.handles()[0]);  // which moves the one that matters
    pools->rows.destroy(pools->rows.handles()[0]);
    pools->dense.destroy(pools->in_dense);
    pools->rows.destroy(pools->in_rows);
    pools->in_shared.reset();
    pools->shared.collect();
    pools->concurrent.clear();
  });
}

// Correct use.

PROGRAM(containers_own_memory) {
  static Pools* heap = nullptr;
  static Pools* mapped = nullptr;
  on_threads(1, [](int) {
    heap = new Pools;
    mapped = new Pools(mapped_memory());
  });
  require_no_leaks();
  on_threads(1, [](int) {
    for (Pools* pools : {heap, mapped}) {
      for (int i = 0; i < 70; ++i) pools->add();
      pools->rows.destroy(pools->rows.handles()[3]);
      pools->rows.destroy_later(pools->in_rows);
      pools->dense.erase_if([left = 50](const Mesh& /*mesh*/) mutable { return left-- > 0; });
      pools->shared.collect({.max_objects = 30});
      pools->concurrent.destroy_later(pools->in_concurrent);
      pools->dense.shrink_to_fit();
      pools->rows.shrink_to_fit();
    }
  });
  require_no_leaks();
  delete mapped;
}

// As another thread may, between the loop's finding an object and its handing it out.
PROGRAM(killed_as_each_reaches_it) {
  Pools pools;
  const auto range = pools.concurrent.each(20, 21);
  const auto at = range.begin();
  REQUIRE(pools.concurrent.destroy_later(pools.in_concurrent));
  poke(&(*at).object.count);
}

void touch(auto&... cells) { (poke(&cells.data[sizeof cells - 1]), ...); }

// Neighbours in a narrow column share a byte of the sanitizer's shadow.
PROGRAM(neighbours_in_columns) {
  tenure::ColumnPool<Mesh, Bytes<1>, Bytes<4>, Bytes<12>> rows{"rows",
                                                               {.allocator = mapped_memory()}};
  std::mt19937 random(1);
  const auto any = [&] { return rows.handles()[random() % rows.size()]; };
  for (int round = 0; round < 300; ++round) {
    for (auto count = 1 + random() % 12; count != 0; --count) rows.create();
    {
      const auto [one, four, twelve] = rows.lease(any());
      const std::size_t first = random() % rows.size();
      for (Bytes<12>& cell : rows.column<2>(first, first + random() % 20)) touch(cell);
      for (auto [handle, a, b, c] : rows.each()) touch(a, b, c, one, four, twelve);
      if (round % 3 == 0) rows.destroy_later(any());
      touch(one, four, twelve);
    }
    for (auto [handle, a, b, c] : rows.each()) {
      touch(a, b, c);
      if (random() % 4 == 0) rows.destroy(handle);
    }
    if (round % 5 == 0) rows.flush();
    if (round % 7 == 0) rows.shrink_to_fit();
    if (round % 11 == 0) rows.sort<0>([](auto& a, auto& b) { return a.data[0] < b.data[0]; });
    if (round % 50 == 0) rows.clear();
    rows.create();
    rows.lease(rows.create()).get<0>().data[0] = static_cast<char>(-round);
  }
  on_threads(3, [&](int id) {
    const auto handles = rows.handles();
    for (std::size_t i = 0; i < 3000; ++i) {
      const std::size_t at = (3 * i + static_cast<std::size_t>(id)) % (handles.size() / 3 * 3);
      const auto [one, four, twelve] = rows.lease(handles[at]);
      touch(one, four, twelve);
    }
  });
}

template <class Pool>
void mirror_and_shrink(const std::vector<MeshHandle>& handles, Pool&& pool) {
  for (int round = 0; round < 2; ++round) {
    for (const MeshHandle handle : handles) {
      round == 0 ? pool.create_at(handle) : pool.construct(pool.allocate());
      if (handle.index() % 3 == 0) pool.destroy(pool.allocate());
    }
    for (auto [handle, mesh] : pool.each()) {
      mesh.count = 1;
      if (handle.index() > 40) pool.destroy(handle);
    }
    pool.shrink_to_fit();
    require_no_leaks();
    pool.clear();
    pool.shrink_to_fit();
  }
}

PROGRAM(mirrors_and_saves) {
  const tenure::PoolOptions options{.seed = 1, .allocator = mapped_memory()};
  Meshes origin{"meshes", options};
  std::vector<MeshHandle> handles(200);
  for (MeshHandle& handle : handles) handle = origin.create();
  std::ranges::reverse(handles);
  mirror_and_shrink(handles, Meshes{"meshes", options});
  mirror_and_shrink(handles, FixedMeshes{"meshes", 400, options});
  mirror_and_shrink(handles, tenure::DensePool<Mesh>{"meshes", options});
  mirror_and_shrink(handles, tenure::SharedPool<Mesh>{"meshes", options});

  origin.destroy(handles[5]);
  origin.destroy_later(handles[6]);
  std::vector<std::byte> bytes;
  tenure::save(origin, bytes, [](auto& out, const Mesh& mesh) { out.write(mesh.vertices[0]); });
  REQUIRE(bool(tenure::load(origin, bytes, [](auto& /*in*/) { return Mesh(); }, {.rewind = true})));
  origin.lease(origin.create())->count = 1;
}

}  // namespace
