// Creates objects through every kind of function. Each is labelled with the name of its case.
#include <ucontext.h>

#include <functional>
#include <thread>
#include <vector>

#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

// Calls back with the register of the frame pointer holding `junk`.
void call_without_frame_pointer(void (*callback)(), std::uintptr_t junk);

tenure::Pool<int> numbers{"numbers"};

__attribute__((always_inline)) inline void make(const char* label) {
  numbers.describe(numbers.create(), label);  // make
}

namespace game {
namespace {

struct Hidden {
  void spawn() const { make(label); }  // hidden
  const char* label;
};

}  // namespace

template <class T>
struct Spawner {
  template <int Count>
  T spawn(T value) {
    make("template");  // template
    return value;
  }
  void operator<<(int /*count*/) { make("operator"); }  // operator
};

void with_lambda() {
  const std::function<void()> call = [] { make("lambda"); };  // lambda
  call();                                                     // lambda: call
}

void with_template_lambda() {
  []<int... Numbers>(std::integer_sequence<int, Numbers...>) { make("pack"); }
  (std::make_integer_sequence<int, 2>());
}

__attribute__((noinline)) void descend(int depth) {
  if (depth == 0) return make("recursion");  // recursion
  descend(depth - 1);
}

void in_fiber() { make("fiber"); }    // fiber
void fiber_main() { in_fiber(); }     // fiber: main
void in_thread() { make("thread"); }  // thread
void in_callback() { make("junk"); }  // junk

void run_fiber(void (*body)()) {
  std::vector<char> stack(1 << 18);
  ucontext_t caller;
  ucontext_t fiber;
  getcontext(&fiber);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  fiber.uc_link = &caller;
  makecontext(&fiber, body, 0);
  swapcontext(&caller, &fiber);
}

__attribute__((noinline)) void run_with_junk() {
  std::uintptr_t unwritten[64];
  const auto on_stack = reinterpret_cast<std::uintptr_t>(&unwritten[32]) / 16 * 16;
  for (const std::uintptr_t junk : {std::uintptr_t{0}, std::uintptr_t{1}, on_stack,
                                    on_stack + (1 << 19), ~std::uintptr_t{15}}) {
    call_without_frame_pointer(in_callback, junk);
  }
}

}  // namespace game

int main() {
  game::Hidden{"hidden"}.spawn();                            // main: hidden
  game::Spawner<std::pair<int, int>>().spawn<3>({});         // main: template
  game::Spawner<int>() << 1;                                 // main: operator
  game::with_lambda();                                       // main: lambda
  for (const int depth : {1, 7, 500}) game::descend(depth);  // main: recursion
  game::with_template_lambda();
  game::run_fiber(game::fiber_main);
  std::thread(game::in_thread).join();
  game::run_with_junk();
  game::run_fiber(game::run_with_junk);
  tenure::frame();
}
