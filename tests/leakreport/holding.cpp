// Programs with counted references, deferred destroys and two-step creation.
#include <fcntl.h>

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "support/programs.hpp"
#include "tenure/capture.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/shared_pool.hpp"
#include "tenure/timeline.hpp"

namespace {

using tenure::Ref;
using tenure::SharedPool;

struct Mesh {
  int vertices = 0;
};

struct Node {
  Ref<Node> next;
  Ref<Mesh> mesh;
  std::vector<Ref<Node>> children;
};

struct Enemy {
  Ref<Node> model;
};

int number(const char* argument) { return std::stoi(argument); }

// With `frameless`, each step takes a millisecond or more.
void play(int frames, const std::function<void(int)>& step, bool frameless = false) {
  for (int frame = 0; frame < frames; ++frame) {
    step(frame);
    frameless ? std::this_thread::sleep_for(std::chrono::milliseconds(1)) : tenure::frame();
  }
}

struct Hud {
  __attribute__((noinline)) void remember(const Ref<Mesh>& mesh) {
    history.push_back(mesh);  // forgotten copy
  }

  std::vector<Ref<Mesh>> history;
};

// Two nodes that hold one another, and a mesh that only they hold.
tenure::Handle<Node> make_pair(SharedPool<Node>& nodes, SharedPool<Mesh>& meshes) {
  const Ref<Node> ping = nodes.create();  // ping
  const Ref<Node> pong = nodes.create();  // pong
  nodes.describe(ping.handle(), "ping");
  nodes.describe(pong.handle(), "pong");
  ping->next = pong;             // ping holds pong
  pong->next = ping;             // pong holds ping
  pong->mesh = meshes.create();  // pong holds a mesh
  return ping.handle();
}

// ENDING: how the references go.
PROGRAM(forgets_copies) {
  const std::string ending = arguments[0];
  SharedPool<Mesh> meshes{"meshes"};
  Hud hud;
  play(
      ending == "menu" ? 1200 : 1000,
      [&](int frame) {
        if (frame == 1000) hud.history.clear();
        if (frame < 1000 && frame % 10 == 0) {
          const Ref<Mesh> mesh = meshes.create();  // mesh
          hud.remember(mesh);                      // caller
        }
        if (frame % 7 == 0) meshes.collect();
      },
      ending == "frameless");
  if (ending == "crash") std::abort();
  hud.history.clear();
  meshes.collect();
}

PROGRAM(copies_in_many_ways) {
  SharedPool<Node> nodes{"nodes"};
  const Ref<Node> node = nodes.create();
  nodes.expect_destroyed(node.handle());
  std::vector<Enemy> enemies;
  enemies.push_back({node});                           // temporary
  const std::function<void()> callback = [node] {};    // capture
  const auto pair = std::make_pair(node, 1);           // pair
  const Ref<Node> locked = nodes.lock(node.handle());  // lock
  Ref<Node> assigned;
  assigned = node;                // assignment
  const Enemy twin = enemies[0];  // twin
  play(50, [](int /*frame*/) {});
}

// Enemies hold models, which hold a part, which holds a mesh. Their pools move them as they grow.
template <class Enemies>
void play_enemies() {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  Enemies enemies{"enemies"};
  play(1000, [&](int frame) {
    if (frame % 10 != 0) return;
    const Ref<Node> model = nodes.create();  // model
    model->next = nodes.create();            // part
    model->next->mesh = meshes.create();     // part holds a mesh
    nodes.describe(model.handle(), "model " + std::to_string(frame));
    const auto enemy = enemies.create(model);  // enemy
    enemies.describe(enemy, "enemy " + std::to_string(frame));
  });
  for (const auto enemy : enemies.handles()) enemies.destroy(enemy);
  nodes.collect();
}

PROGRAM(chains) { play_enemies<tenure::Pool<Enemy>>(); }
PROGRAM(chains_packed) { play_enemies<tenure::DensePool<Enemy>>(); }

// LENGTH, and whether it is a "ring" with no root.
PROGRAM(links) {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  Ref<Node> head = nodes.create();
  head->mesh = meshes.create();
  meshes.expect_destroyed(head->mesh.handle());
  const auto tail = head.handle();
  for (int i = 1; i < number(arguments[0]); ++i) {
    Ref<Node> node = nodes.create();
    node->next = head;  // link
    head = node;        // head
  }
  if (std::string(arguments[1]) == "ring") nodes.lease(tail)->next = std::move(head);
  play(50, [](int /*frame*/) {});
}

// ENDING: how the loops are broken.
PROGRAM(loops) {
  const std::string ending = arguments[0];
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  std::vector<tenure::Handle<Node>> pairs;
  const auto unlink = [&] {
    for (const auto pair : pairs) const Ref<Node> taken = std::move(nodes.lock(pair)->next);
  };
  play(
      ending == "short" ? 1 : 1000,
      [&](int frame) {
        if (frame < 800 && frame % 40 == 0) pairs.push_back(make_pair(nodes, meshes));
        if (ending == "menu" && frame == 850) unlink();
        if (frame % 7 != 0) return;
        nodes.collect();
        meshes.collect();
      },
      ending == "frameless");
  if (ending == "tidy") unlink();
  nodes.collect();
}

PROGRAM(leaks_both_ways) {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  std::vector<Ref<Node>> roots;
  play(1000, [&](int frame) {
    if (frame % 10 != 0) return;
    const auto pair = make_pair(nodes, meshes);
    if (frame % 50 != 0) roots.push_back(nodes.lock(pair));
  });
}

// Parents hold their children in vectors, and children their parents. One in two is let go.
PROGRAM(families) {
  SharedPool<Node> nodes{"nodes"};
  std::vector<Ref<Node>> roots;
  play(1000, [&](int frame) {
    for (const Ref<Node>& root : roots) root->children[0].lease();
    if (frame % 100 != 0) return;
    const Ref<Node> parent = nodes.create();
    parent->children.push_back(nodes.create());  // child
    parent->children[0]->next = parent;          // parent
    if (frame % 200 == 0) roots.push_back(parent);
  });
}

// A ring that is in use, through a root that is replaced all the time, as captures are written.
PROGRAM(walks_a_ring) {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  std::vector<Ref<Node>> cursors(200);
  for (Ref<Node>& cursor : cursors) cursor = nodes.lock(make_pair(nodes, meshes));
  const bool frameless = std::string(arguments[0]) == "frameless";
  std::atomic<bool> saved = false;
  std::thread saver([&] {
    for (int i = 0; i < 30; ++i) tenure::save_capture("walk-" + std::to_string(i) + ".tenure");
    saved = true;
  });
  for (int frame = 0; frame < 1000 || !saved; ++frame) {
    for (Ref<Node>& cursor : cursors) cursor = Ref<Node>(cursor->next);
    if (!frameless) tenure::frame();
  }
  saver.join();
  cursors.clear();
  if (!frameless) tenure::frame();
  nodes.clear();
  for (int i = 0; i < 100 && !frameless; ++i) tenure::frame();
}

PROGRAM(sorts) {
  tenure::DensePool<int> ages{"ages"};
  play(1000, [&](int frame) {
    ages.create(-frame);
    ages.sort(std::less());
  });
}

std::function<void()> during_a_save;

PROGRAM(copies_during_a_save) {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Node> nodes{"nodes"};
  Ref<Node> root = nodes.lock(make_pair(nodes, meshes));
  Ref<Node> copy;
  during_a_save = [&] { copy = root; };
  tenure::save_capture("first.tenure");
  REQUIRE(copy == root);
  root.reset();
  tenure::save_capture("next.tenure");
}

// Three objects a frame become garbage. PERIOD of collections, or 0; their BUDGET; the LAST frame
// that has any.
PROGRAM(makes_garbage) {
  const int period = number(arguments[0]);
  const auto budget = static_cast<std::size_t>(number(arguments[1]));
  SharedPool<Mesh> meshes{"meshes"};
  play(2000, [&](int frame) {
    for (int i = 0; i < 3; ++i) meshes.create()->vertices = i;  // garbage
    if (period != 0 && frame % period == period - 1 && frame <= number(arguments[2])) {
      meshes.collect({.max_objects = budget});
    }
  });
  meshes.collect();
}

PROGRAM(drains_a_burst) {
  SharedPool<Mesh> meshes{"meshes"};
  for (int i = 0; i < 3000; ++i) meshes.create()->vertices = i;
  play(2000, [&](int /*frame*/) { meshes.collect({.max_objects = 1}); });
}

// The fence is LAG frames behind; it sticks at the frame LAST; and a MENU flushes everything.
PROGRAM(defers) {
  tenure::FixedPool<int> buffers{"buffers", 1500};
  const int menu = number(arguments[2]);
  play(1000, [&](int frame) {
    if (frame == menu) buffers.flush();
    if (frame >= menu) return;
    const auto buffer = buffers.create();                              // buffer
    buffers.destroy_later(buffer, static_cast<std::uint64_t>(frame));  // request
    const int completed = std::min(frame - number(arguments[0]), number(arguments[1]));
    if (completed >= 0) buffers.flush(static_cast<std::uint64_t>(completed));
  });
  buffers.flush();
}

// Loading takes LATENCY frames, and fails for one in PERIOD.
PROGRAM(streams) {
  tenure::Pool<int> sounds{"sounds"};
  std::deque<tenure::Handle<int>> loading;
  const int latency = number(arguments[0]);
  play(1000, [&](int frame) {
    loading.push_back(sounds.allocate());  // allocation
    if (frame < latency) return;
    if ((frame - latency) % number(arguments[1]) != 100) {
      sounds.construct(loading.front(), frame);
      sounds.destroy(loading.front());
    }
    loading.pop_front();
  });
}

// References from a dead pool, whose records and slots go to the next within the frame.
PROGRAM(outlives_a_pool) {
  std::vector<Ref<Mesh>> stale;
  std::vector<Ref<Mesh>> held;
  for (int round = 0; round < 2; ++round) {
    SharedPool<Mesh> meshes{"meshes"};
    const Ref<Mesh> mesh = meshes.create();
    meshes.expect_destroyed(mesh.handle());
    if (round == 0) {
      stale.assign(5, mesh);
      continue;
    }
    held.assign(2, mesh);
    play(100, [&](int /*frame*/) { stale.push_back(stale.back()); });
  }
}

// FRAMES of a steady game, whose references are made on one thread and dropped on others.
PROGRAM(churns) {
  SharedPool<Mesh> meshes{"meshes"};
  std::vector<Ref<Mesh>> assets(20);
  std::vector<Ref<Mesh>> users(500);
  for (Ref<Mesh>& asset : assets) asset = meshes.create();
  std::vector<Ref<Mesh>> retired;
  play(number(arguments[0]), [&](int frame) {
    const auto turn = static_cast<std::size_t>(frame);
    const Ref<Mesh> mesh = turn % 2 == 0 ? meshes.create() : assets[turn / 2 % assets.size()];
    retired.push_back(std::exchange(users[turn % users.size()], mesh));
    if (turn % 100 == 0) std::thread([&] { retired.clear(); }).join();
    meshes.collect();
  });
}

// Threads copy, move and drop references while the pool grows, and after it is gone.
PROGRAM(shares) {
  auto meshes = std::make_unique<SharedPool<Mesh>>("meshes");
  const Ref<Mesh> shared = meshes->create();
  std::atomic<int> rounds = 0;
  const auto work = [&](const std::stop_token& stop) {
    std::vector<Ref<Mesh>> copies;
    for (; !stop.stop_requested(); rounds.fetch_add(1, std::memory_order_relaxed)) {
      for (int i = 0; i < 200; ++i) copies.push_back(shared);
      copies.erase(copies.begin(), copies.end() - 100);
    }
  };
  const auto wait = [&] {
    const int until = rounds.load(std::memory_order_relaxed) + 2;
    while (rounds.load(std::memory_order_relaxed) < until) std::this_thread::yield();
  };
  const std::jthread first(work);
  const std::jthread second(work);
  std::vector<Ref<Mesh>> grown;
  play(40, [&](int frame) {
    for (int i = 0; i < 200 && frame < 30; ++i) grown.push_back(meshes->create());
    if (frame == 30) meshes.reset();
    wait();
  });
}

// Two threads take turns in the tracker, with references to unrelated objects, and race on a
// counter.
PROGRAM(races) {
  SharedPool<Mesh> meshes{"meshes"};
  SharedPool<Mesh> others{"others"};
  std::atomic<bool> first_is_done = false;
  static volatile int counter;
  const auto copy = [](const Ref<Mesh>& mesh) { std::vector<Ref<Mesh>>(1000, mesh).clear(); };
  const std::jthread first([&, mesh = meshes.create()] {
    counter = 1;
    copy(mesh);
    first_is_done.store(true, std::memory_order_relaxed);
  });
  const std::jthread second([&, mesh = others.create()] {
    while (!first_is_done.load(std::memory_order_relaxed)) std::this_thread::yield();
    copy(mesh);
    counter = counter + 1;
  });
}

}  // namespace

int main(int /*argc*/, char** argv) { return tenure::test::Program::run(argv); }

// The last step of a save.
extern "C" int rename(const char* from, const char* to) noexcept {  // NOLINT(*-parameter-name)
  if (std::string_view(to).ends_with("first.tenure")) during_a_save();
  return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
