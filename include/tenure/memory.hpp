// Wrappers that give any allocator leak reports, checks on each free and, under AddressSanitizer,
// redzones and a quarantine. They are as safe for threads as their upstream. With debug off they
// only forward.
#pragma once

#include <cstddef>
#include <memory>
#include <memory_resource>
#include <type_traits>
#include <utility>

#include "tenure/detail/heap.hpp"

namespace tenure {
namespace detail {

struct alignas(kGranule) Granule {
  char bytes[kGranule];
};

// A standard allocator as the runtime calls it. `Rebound` is its kind that allocates granules.
template <class Rebound>
struct Granules {
  static const char* kind() { return TENURE_SIGNATURE; }

  template <class Upstream>
  static Allocator from(Upstream& upstream) {
    return {[](void* user, std::size_t bytes, std::size_t /*alignment*/) -> void* {
              return Rebound(*static_cast<Upstream*>(user)).allocate(bytes / kGranule);
            },
            [](void* user, void* block, std::size_t bytes, std::size_t /*alignment*/) {
              Rebound(*static_cast<Upstream*>(user))
                  .deallocate(static_cast<Granule*>(block), bytes / kGranule);
            },
            &upstream};
  }
};

template <class Upstream, class U, class... Args>
concept Constructs = requires(Upstream& upstream, U* object, Args&&... args) {
  upstream.construct(object, std::forward<Args>(args)...);
};
// polymorphic_allocator's does nothing special, and is deprecated.
template <class Upstream, class U>
concept Destroys =
    !std::is_same_v<Upstream, std::pmr::polymorphic_allocator<typename Upstream::value_type>> &&
    requires(Upstream & upstream, U* object) {
  upstream.destroy(object);
};

}  // namespace detail

// The upstream must outlive it.
class TrackedResource : public std::pmr::memory_resource {
 public:
  explicit TrackedResource(detail::Text name,
                           std::pmr::memory_resource* upstream = std::pmr::get_default_resource(),
                           const TrackingOptions& options = {})
      : upstream_(upstream), heap_(name, options, nullptr) {}
  TrackedResource(const TrackedResource&) = delete;
  TrackedResource& operator=(const TrackedResource&) = delete;
  ~TrackedResource() override { heap_.close(upstream_); }

  std::pmr::memory_resource* upstream_resource() const { return upstream_; }

  // Every block counts as freed. Call it just before the upstream frees them in bulk.
  void release() { heap_.release(upstream_); }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return heap_.allocate(upstream_, bytes, alignment,
                          [&] { return upstream_->allocate(bytes, alignment); });
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    heap_.deallocate(upstream_, block, bytes, alignment,
                     [&] { upstream_->deallocate(block, bytes, alignment); });
  }
  bool do_is_equal(const std::pmr::memory_resource& other) const noexcept override {
    return this == &other;
  }

  std::pmr::memory_resource* upstream_;
  [[no_unique_address]] detail::HeapRef heap_;
};

// Copies may free each other's blocks. So may all of one name, if the upstream has no state.
template <class T, class Upstream = std::allocator<T>>
class TrackedAllocator : private detail::HeapRef {
  using Traits = std::allocator_traits<Upstream>;
  static_assert(std::is_same_v<T, typename Traits::value_type>, "the upstream must allocate T");
  static constexpr bool kStateless = Traits::is_always_equal::value;
  template <class Trait>
  using Propagates = std::bool_constant<kStateless || Trait::value>;

 public:
  // NOLINTBEGIN(readability-identifier-naming)
  using value_type = T;
  using is_always_equal = std::false_type;
  using propagate_on_container_copy_assignment =
      Propagates<typename Traits::propagate_on_container_copy_assignment>;
  using propagate_on_container_move_assignment =
      Propagates<typename Traits::propagate_on_container_move_assignment>;
  using propagate_on_container_swap = Propagates<typename Traits::propagate_on_container_swap>;
  template <class U>
  struct rebind {
    using other = TrackedAllocator<U, typename Traits::template rebind_alloc<U>>;
  };
  // NOLINTEND(readability-identifier-naming)

  TrackedAllocator() : TrackedAllocator("unnamed") {}
  explicit TrackedAllocator(detail::Text name, const Upstream& upstream = Upstream(),
                            const TrackingOptions& options = {})
      : HeapRef(name, options, kStateless ? Granules::kind() : nullptr), upstream_(upstream) {}

  TrackedAllocator(const TrackedAllocator&) = default;
  template <class U, class Other>
  TrackedAllocator(const TrackedAllocator<U, Other>& other) noexcept
      : HeapRef(other), upstream_(other.upstream_) {}
  TrackedAllocator& operator=(TrackedAllocator other) noexcept {
    std::destroy_at(this);
    std::construct_at(this, other);
    return *this;
  }
  ~TrackedAllocator() { close(granules()); }

  T* allocate(std::size_t count) {
    return static_cast<T*>(HeapRef::allocate(granules(), bytes_of(count), alignof(T),
                                             [&] { return Traits::allocate(upstream_, count); }));
  }
  void deallocate(T* block, std::size_t count) {
    HeapRef::deallocate(granules(), block, bytes_of(count), alignof(T),
                        [&] { Traits::deallocate(upstream_, block, count); });
  }

  // Only if the upstream has them, as containers are quicker with an allocator that has neither.
  template <class U, class... Args>
  requires detail::Constructs<Upstream, U, Args...>
  void construct(U* object, Args&&... args) {
    Traits::construct(upstream_, object, std::forward<Args>(args)...);
  }
  template <class U>
  requires detail::Destroys<Upstream, U>
  void destroy(U* object) { Traits::destroy(upstream_, object); }

  TrackedAllocator select_on_container_copy_construction() const {
    const Upstream next = Traits::select_on_container_copy_construction(upstream_);
    return kStateless || next == upstream_ ? *this : TrackedAllocator(name(), next, options());
  }

  // Every block counts as freed. Call it just before the upstream frees them in bulk.
  void release() { HeapRef::release(granules()); }

  const Upstream& upstream() const { return upstream_; }

  template <class U, class Other>
  bool operator==(const TrackedAllocator<U, Other>& other) const {
    return static_cast<const HeapRef&>(*this) == other &&
           (kStateless || upstream_ == Upstream(other.upstream_));
  }

 private:
  template <class U, class Other>
  friend class TrackedAllocator;
  using Granules = detail::Granules<typename Traits::template rebind_alloc<detail::Granule>>;

  static std::size_t bytes_of(std::size_t count) {
    constexpr std::size_t size =
        sizeof(T);  // NOLINT(bugprone-sizeof-expression): T may be a pointer
    return count > PTRDIFF_MAX / size ? PTRDIFF_MAX : count * size;
  }
  Allocator granules() { return Granules::from(upstream_); }

  [[no_unique_address]] Upstream upstream_;
};

}  // namespace tenure
