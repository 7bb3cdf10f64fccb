// Live objects counted by the line that created them. With debug off every count is empty.
#pragma once

#include <cstddef>
#include <vector>

#include "tenure/detail/mode.hpp"

namespace tenure {

// The strings last as long as the program.
struct SiteCount {
  const char* pool;
  const char* file;
  const char* function;
  unsigned line;
  std::size_t live;

  template <class Stream>
  friend Stream& operator<<(Stream& out, const SiteCount& site) {
    out << site.live << " in pool \"" << site.pool << "\", created at " << site.file << ':'
        << site.line << ' ' << site.function;
    return out;
  }
};

// The largest count first.
struct Census : std::vector<SiteCount> {
  template <class Stream>
  friend Stream& operator<<(Stream& out, const Census& census) {
    for (const SiteCount& site : census) out << '\n' << site;
    return out;
  }
};

// All the pools of one name.
struct PoolCensus {
  const char* name;
  std::size_t live;
  std::size_t peak;
  Census sites;
};

namespace detail {

// No standard container crosses into the runtime, which may be built on another standard library.
struct CensusSink {
  void* target;
  void (*pool)(void* target, const char* name, std::size_t live, std::size_t peak);
  void (*site)(void* target, const SiteCount& site);
};

#if TENURE_TRACKING
TENURE_API void count_pools(const CensusSink& sink);
#else
inline void count_pools(const CensusSink& /*sink*/) {}
#endif

}  // namespace detail

// Every pool that is in use, by name. The cost follows the sites, not the objects, so an overlay
// can call it on every frame, from any thread.
inline std::vector<PoolCensus> census() {
  using Pools = std::vector<PoolCensus>;
  Pools pools;
  detail::count_pools({&pools,
                       [](void* target, const char* name, std::size_t live, std::size_t peak) {
                         static_cast<Pools*>(target)->push_back({name, live, peak, {}});
                       },
                       [](void* target, const SiteCount& site) {
                         static_cast<Pools*>(target)->back().sites.push_back(site);
                       }});
  return pools;
}

}  // namespace tenure
