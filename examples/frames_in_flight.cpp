// A GPU reads a buffer some frames after the program is done with it. destroy_later() ends the
// handle at once, and keeps the buffer until the fence of its frame has passed.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <memory>
#include <tenure/pool.hpp>
#include <tenure/timeline.hpp>
#include <vector>

using Memory = std::vector<float>;

struct Buffer {
  std::shared_ptr<Memory> memory = std::make_shared<Memory>(1024);
};

// Stands in for a real one. It runs three frames behind, and owns nothing.
struct Gpu {
  void submit(const Buffer& buffer) {
    queue.emplace_back(buffer.memory);
    if (queue.size() <= 3) return;
    if (queue.front().expired()) ++freed_too_soon;
    queue.pop_front();
    ++completed;
  }

  std::deque<std::weak_ptr<Memory>> queue;
  std::uint64_t completed = 0;  // the last frame that it has finished
  int freed_too_soon = 0;
};

int main() {
  tenure::Pool<Buffer> buffers{"buffers"};
  Gpu gpu;
  std::size_t most_waiting = 0;

  for (std::uint64_t frame = 1; frame <= 600; ++frame) {
    const tenure::Handle<Buffer> vertices = buffers.create();
    gpu.submit(*buffers.lease(vertices));
    buffers.destroy_later(vertices, frame);

    buffers.flush(gpu.completed);
    most_waiting = std::max(most_waiting, buffers.stats().waiting);
    tenure::frame();
  }
  std::printf("the GPU read %d buffers, %d of them freed; at most %zu waited\n",
              static_cast<int>(gpu.completed), gpu.freed_too_soon, most_waiting);
}
