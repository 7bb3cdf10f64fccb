#include "model/last_words.hpp"

#include <csetjmp>
#include <csignal>
#include <cstdio>
#include <utility>

namespace tenure::model {
namespace {

sigjmp_buf way_out;

bool aborts(const std::function<void()>& call) {
  if (sigsetjmp(way_out, 1) != 0) return true;
  call();
  return false;
}

}  // namespace

// The stream is replaced, and not the descriptor, which the sanitizers' reports still need.
std::optional<std::string> last_words(const std::function<void()>& call) {
  char words[256] = {};
  std::FILE* real_stderr = std::exchange(stderr, fmemopen(words, sizeof words - 1, "w"));
  struct sigaction escape = {};
  struct sigaction previous = {};
  escape.sa_handler = [](int /*signal*/) { siglongjmp(way_out, 1); };
  sigaction(SIGABRT, &escape, &previous);
  const bool aborted = aborts(call);
  sigaction(SIGABRT, &previous, nullptr);
  std::fclose(std::exchange(stderr, real_stderr));
  return aborted ? std::optional<std::string>(words) : std::nullopt;
}

}  // namespace tenure::model
