// Many small programs in one executable, which saves building each. The first argument chooses one.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>

// Defines a program. Its body may use `arguments`, which come after its name.
#define PROGRAM(name)                                      \
  void name(char** arguments);                             \
  const tenure::test::Program name##_program{#name, name}; \
  __attribute__((noinline)) void name([[maybe_unused]] char** arguments)

// An assertion that no build leaves out.
#define REQUIRE(condition) tenure::test::require(condition, #condition)

namespace tenure::test {

class Program {
 public:
  Program(const char* name, void (*body)(char**)) : name_(name), body_(body) { last = this; }

  static int run(char** argv) {
    for (const Program* program = last; program != nullptr; program = program->previous_) {
      if (std::strcmp(program->name_, argv[1]) != 0) continue;
      program->body_(argv + 2);
      return 0;
    }
    return 127;
  }

 private:
  static inline const Program* last = nullptr;

  const char* name_;
  void (*body_)(char**);
  const Program* previous_ = last;
};

inline void require(bool holds, const char* condition) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", condition);
  std::_Exit(99);
}

}  // namespace tenure::test
