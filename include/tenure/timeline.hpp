// Tells tenure about time and intent. All of it is optional, and does nothing with debug off.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tenure/census.hpp"
#include "tenure/detail/mode.hpp"
#include "tenure/detail/text.hpp"
#include "tenure/site.hpp"

namespace tenure {
namespace detail {

using ScopeId = std::uint16_t;  // 0 is no scope
struct ThreadState;

struct Entered {
  ThreadState* thread = nullptr;
  ScopeId scope = 0;
  std::uint64_t sequence = 0;
};

#if TENURE_TRACKING
TENURE_API void end_frame();
TENURE_API void add_mark(Text name);
TENURE_API ScopeId begin_scope(Text name);
TENURE_API void end_scope(ScopeId scope) noexcept;
TENURE_API Entered enter_scope(ScopeId scope);
TENURE_API void leave_scope(const Entered& entered) noexcept;
TENURE_API void count_survivors(ScopeId scope, const CensusSink& sink);
#else
// NOLINTBEGIN(readability-named-parameter)
inline void end_frame() {}
inline void add_mark(Text) {}
inline ScopeId begin_scope(Text) { return 0; }
inline void end_scope(ScopeId) {}
inline Entered enter_scope(ScopeId) { return {}; }
inline void leave_scope(const Entered&) {}
inline void count_survivors(ScopeId, const CensusSink&) {}
// NOLINTEND(readability-named-parameter)
#endif

}  // namespace detail

// Call once per frame or tick. Without it the clock is seconds. The first call starts the capture.
inline void frame() { detail::end_frame(); }

// Names this moment.
inline void mark(detail::Text name, Site /*site*/ = Site::current()) { detail::add_mark(name); }

// What any thread creates from now on should die when this scope does. Scopes may nest or overlap:
// an object belongs to the newest open one, unless its thread has entered another.
class Scope {
 public:
  // While it exists, what the thread that made it creates belongs to the scope that it came from.
  class [[nodiscard]] Guard {
   public:
    Guard(Guard&& other) noexcept : entered_(other.entered_) { other.entered_ = {}; }
    Guard& operator=(Guard&&) = delete;
    ~Guard() { detail::leave_scope(entered_); }

   private:
    friend class Scope;
    explicit Guard(detail::ScopeId scope) : entered_(detail::enter_scope(scope)) {}

    detail::Entered entered_;
  };

  // No scope, like one that was moved from. Assigning this to a scope ends it.
  Scope() = default;
  explicit Scope(detail::Text name, Site /*site*/ = Site::current())
      : id_(detail::begin_scope(name)) {}
  Scope(Scope&& other) noexcept : id_(other.id_) { other.id_ = 0; }
  Scope& operator=(Scope&& other) noexcept {
    const detail::ScopeId id = other.id_;
    other.id_ = 0;
    detail::end_scope(id_);
    id_ = id;
    return *this;
  }
  ~Scope() { detail::end_scope(id_); }

  Guard enter() const { return Guard(id_); }

  // The objects of this scope, and of scopes that began and ended inside it, that are alive and not
  // kept. In a test: `EXPECT_THAT(scope.survivors(), testing::IsEmpty());`
  Census survivors() const {
    Census census;
    detail::count_survivors(id_, {&census, nullptr, [](void* target, const SiteCount& site) {
                                    static_cast<Census*>(target)->push_back(site);
                                  }});
    return census;
  }

 private:
  detail::ScopeId id_ = 0;
};

}  // namespace tenure
