#pragma once

#include <cstddef>
#include <cstdint>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace tenure::detail {

// Huge pages make a large array faster to fill and to search. The start of the array is left out,
// so that a roomy pool with few objects stays small.
inline void prefer_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  constexpr std::size_t left_out = std::size_t{256} << 10;
  const std::size_t start =
      left_out + (0 - reinterpret_cast<std::uintptr_t>(block) - left_out) % huge_page;
  if (bytes < start + huge_page) return;
  ::madvise(static_cast<char*>(block) + start, (bytes - start) / huge_page * huge_page,
            MADV_HUGEPAGE);
#endif
}

}  // namespace tenure::detail
