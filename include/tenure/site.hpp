#pragma once

#include <cstddef>

#include "tenure/detail/mode.hpp"

namespace tenure {

// A place in the source. A wrapper that takes `Site site = Site::current()` and passes it on has
// its own caller named in reports. With debug off a Site is empty.
class Site {
 public:
#if TENURE_TRACKING
  // The strings must last as long as the code that passes them.
  TENURE_INLINE static constexpr Site current(
      const char* file = TENURE_CALLER_FILE, unsigned line = TENURE_CALLER_LINE,
      const char* function = TENURE_CALLER_FUNCTION) noexcept {
    return Site{Key{}, file, line, function};
  }
#else
  TENURE_INLINE static constexpr Site current() noexcept { return Site{Key{}}; }
#endif

  // For code that cannot know its caller, which is then located by its stack alone.
  TENURE_INLINE static constexpr Site unknown() noexcept { return Site{Key{}}; }

  // NOLINTBEGIN(readability-convert-member-functions-to-static): only with debug off
  TENURE_INLINE constexpr const char* file() const { return file_; }
  TENURE_INLINE constexpr unsigned line() const { return static_cast<unsigned>(line_); }
  TENURE_INLINE constexpr const char* function() const { return function_; }
  // NOLINTEND(readability-convert-member-functions-to-static)

 private:
  // No list in braces converts to a Site, so `create({...})` always means the object.
  struct Key {
    explicit Key() = default;
  };
  TENURE_INLINE constexpr explicit Site(Key /*unused*/) {}

#if TENURE_TRACKING
  TENURE_INLINE constexpr Site(Key /*unused*/, const char* file, unsigned line,
                               const char* function)
      : file_(file), function_(function), line_(line) {}

  const char* file_ = "";
  const char* function_ = "";
  std::size_t line_ = 0;  // wide: copying a narrow store and its padding waits for cache misses
#else
  static constexpr const char* file_ = "";
  static constexpr const char* function_ = "";
  static constexpr std::size_t line_ = 0;
#endif
};

}  // namespace tenure
