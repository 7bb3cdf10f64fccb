// Unloading a level: collect() spreads the destructors over threads. Any job system will do.
#include <atomic>
#include <cstdio>
#include <tenure/shared_pool.hpp>
#include <thread>
#include <vector>

const std::thread::id kMainThread = std::this_thread::get_id();
std::atomic<int> freed_on_workers = 0;

struct Node {
  ~Node() {
    if (std::this_thread::get_id() != kMainThread) ++freed_on_workers;
  }

  std::vector<float> vertices = std::vector<float>(10'000);
  std::vector<tenure::Ref<Node>> children;  // a destructor may drop Refs, on any thread
};

// All that collect() asks of a job system: call job(i) for each i below count, and wait.
template <class Job>
void parallel_for(std::size_t count, const Job& job) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::thread> workers(4);
  for (std::thread& worker : workers) {
    worker = std::thread([&] {
      for (std::size_t i = next++; i < count; i = next++) job(i);
    });
  }
  for (std::thread& worker : workers) worker.join();
}

int main() {
  tenure::SharedPool<Node> nodes{"nodes"};
  tenure::Ref<Node> level = nodes.create();
  for (int i = 0; i < 1000; ++i) level->children.push_back(nodes.create());

  level.reset();  // nothing dies here
  std::printf("%zu pending\n", nodes.stats().pending);

  const std::size_t collected =
      nodes.collect({}, [](std::size_t count, const auto& job) { parallel_for(count, job); });
  std::printf("collected %zu, of which %d on workers; %zu left\n", collected,
              freed_on_workers.load(), nodes.size());
}
