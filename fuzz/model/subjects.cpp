// The containers under test. A new one joins the model with a line in kinds().
#include <limits>
#include <utility>

#include "model/subject.hpp"
#include "tenure/pool.hpp"

namespace tenure::model {
namespace {

struct Twelve : Payload {
  char rest[11];
};

class Hooked : public Payload {
 public:
  Hooked(Hooks& hooks, std::size_t id, Payload payload) : Payload(payload), hooks_(hooks), id_(id) {
    hooks_.constructing(id_);
  }

 protected:
  Hooked(const Hooked& other) : Payload(other), hooks_(other.hooks_), id_(other.id_) {
    hooks_.relocating(id_);
  }
  void destruct() {
    ++value;  // so that nobody can take what is left for the object
    hooks_.destructing(id_);
  }

 private:
  Hooks& hooks_;
  std::size_t id_;
};

struct Moved : Hooked {
  using Hooked::Hooked;
  Moved(Moved&& other) noexcept : Hooked(other) { ++other.value; }  // NOLINT(performance-move-*)
  ~Moved() { destruct(); }
};

struct Copied : Hooked {
  using Hooked::Hooked;
  Copied(const Copied&) = default;
  ~Copied() noexcept(false) { destruct(); }
};

struct alignas(64) Pinned : Hooked {
  using Hooked::Hooked;
  Pinned(Pinned&&) = delete;
  ~Pinned() { destruct(); }
};

template <class Container>
class Adapter final : public Subject {
  using T = typename Container::value_type;
  using H = typename Container::handle_type;
  static constexpr bool kHooked = std::is_base_of_v<Hooked, T>;
  static constexpr bool kGrows = !requires(Container pool) { pool.get(H{}); };

 public:
  static constexpr Kind kind(const char* name) {
    return {name,
            [](const Settings& settings) -> std::unique_ptr<Subject> {
              return std::make_unique<Adapter>(settings);
            },
            H::index_bits,
            H::generation_bits,
            std::numeric_limits<typename H::Bits>::max(),
            sizeof(T),
            alignof(T),
            kGrows,
            kHooked,
            !std::is_nothrow_destructible_v<T>};
  }

  explicit Adapter(const Settings& settings) : pool_(make(settings)) {}

  Bits create(bool trying, Hooks& hooks, std::size_t id, Payload payload, Site site) override {
    if constexpr (kHooked) {
      return bits(trying ? pool_.try_create(hooks, id, payload, site)
                         : pool_.create(hooks, id, payload, site));
    } else {
      return bits(trying ? pool_.try_create(payload, site) : pool_.create(payload, site));
    }
  }
  bool destroy(Bits handle, Site site) override { return pool_.destroy(typed(handle), site); }
  bool destroy_later(Bits handle, Fence fence, Site site) override {
    return fence ? pool_.destroy_later(typed(handle), *fence, site)
                 : pool_.destroy_later(typed(handle), site);
  }
  std::size_t flush(Fence completed, Site site) override {
    return completed ? pool_.flush(*completed, site) : pool_.flush(site);
  }
  void clear(Site site) override { pool_.clear(site); }
  void reserve(std::size_t count, Site site) override { pool_.reserve(count, site); }

  bool contains(Bits handle) const override { return pool_.contains(typed(handle)); }
  Lease<const Payload> lease(Access access, bool constant, Bits handle, Site site) override {
    if (access == Access::peek) return pool_.peek(typed(handle), site);
    return either(constant, [&](auto& pool) -> Lease<const Payload> {
      return access == Access::lease ? pool.lease(typed(handle), site)
                                     : pool.try_lease(typed(handle), site);
    });
  }
  const Payload* get([[maybe_unused]] bool constant, [[maybe_unused]] Bits handle) override {
    if constexpr (!kGrows) {
      return either(constant, [&](auto& pool) -> const T* { return pool.get(typed(handle)); });
    }
    return nullptr;
  }
  void each(bool constant, std::optional<SlotRange> range, Site site, const Visit& visit) override {
    either(constant, [&](auto& pool) {
      for (auto [handle, object] :
           range ? pool.each(range->first, range->last, site) : pool.each(site)) {
        if (!visit(bits(handle), object)) break;
      }
    });
  }
  std::vector<Bits> handles() const override {
    std::vector<Bits> all;
    for (const H handle : pool_.handles()) all.push_back(bits(handle));
    return all;
  }
  void remark(Remark remark, Bits handle) override {
    if (remark == Remark::describe) pool_.describe(typed(handle), "label", handle);
    if (remark == Remark::keep) pool_.keep(typed(handle));
    if (remark == Remark::expect_destroyed) pool_.expect_destroyed(typed(handle));
  }

  std::size_t size() const override { return pool_.size(); }
  std::size_t capacity() const override { return pool_.capacity(); }
  PoolStats stats() const override { return pool_.stats(); }

  void move_away(const std::function<void()>& meanwhile) override {
    Container elsewhere(std::move(pool_));
    meanwhile();
    pool_ = std::move(elsewhere);
  }
  void assign(const Settings& settings) override { pool_ = make(settings); }

 private:
  static Container make(const Settings& settings) {
    if constexpr (kGrows) {
      return Container(settings.name, settings.options);
    } else {
      return Container(settings.name, settings.capacity, settings.options);
    }
  }
  static H typed(Bits handle) { return H::from_bits(static_cast<typename H::Bits>(handle)); }
  static Bits bits(H handle) { return handle.bits(); }

  template <class Call>
  auto either(bool constant, Call call) {
    return constant ? call(std::as_const(pool_)) : call(pool_);
  }

  Container pool_;
};

template <unsigned IndexBits, unsigned GenerationBits>
using Tiny = BasicHandle<Payload, IndexBits, GenerationBits>;

}  // namespace

// Tiny handles make retirement and exhaustion common.
std::span<const Kind> kinds() {
#define KIND(...) Adapter<__VA_ARGS__>::kind(#__VA_ARGS__)
  static constexpr Kind all[] = {
      KIND(Pool<Moved, Tiny<5, 2>>),      KIND(FixedPool<Pinned, Tiny<2, 2>>),
      KIND(Pool<Copied, Handle32<void>>), KIND(FixedPool<Moved>),
      KIND(Pool<Payload, Tiny<8, 1>>),    KIND(Pool<Twelve>),
  };
#undef KIND
  return all;
}

}  // namespace tenure::model
