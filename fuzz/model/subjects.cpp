// The containers under test. A new one joins the model with a line in kinds().
#include <limits>
#include <utility>

#include "model/objects.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/fuzz.hpp"
#include "tenure/save.hpp"
#include "tenure/shared_pool.hpp"

namespace tenure::model {
namespace {

// The second column of a ColumnPool, which repeats the value of the first.
using Echo = std::uint32_t;

const Payload& payload_of(const Payload& object) { return object; }
const Payload& payload_of(const Payload& object, Echo echo) {
  fuzz::require(object.value == echo, "the columns of an object stay together");
  return object;
}

template <class T>
const T& object_in(const Lease<T>& lease) {
  return *lease;
}
template <class T, class Second>
const T& object_in(const RowLease<T, Second>& row) {
  payload_of(row.template get<0>(), row.template get<Echo>());
  return row.template get<0>();
}

template <class Leased>
class LoanOf final : public Loan {
 public:
  explicit LoanOf(Leased lease) { lease_ = std::move(lease); }

  void end() override { lease_.reset(); }
  const Payload* object() const override {
    if constexpr (requires { object_in(lease_); }) return &object_in(lease_);
    return nullptr;
  }
  void write(std::uint8_t value) override {
    const_cast<Payload*>(object())->value = value;
    if constexpr (requires { lease_.template get<1>(); }) {
      const_cast<Echo&>(lease_.template get<1>()) = value;
    }
  }

 private:
  Leased lease_;
};

template <class Leased>
std::unique_ptr<Loan> loan(Leased lease) {
  if constexpr (std::is_constructible_v<bool, Leased>) {
    if (!lease) return nullptr;
  }
  // std::make_unique, for each of so many types, would take much longer to compile.
  return std::unique_ptr<Loan>(static_cast<Loan*>(new LoanOf<Leased>(std::move(lease))));
}

template <class T, class H>
class ReferenceOf final : public Reference {
 public:
  explicit ReferenceOf(Ref<T, H> ref) : ref_(std::move(ref)) {}

  std::unique_ptr<Reference> copy() const override { return std::make_unique<ReferenceOf>(ref_); }
  void assign(const Reference& other) override { ref_ = of(other); }
  void reset() override { ref_.reset(); }
  bool equals(const Reference& other) const override { return ref_ == of(other); }
  Bits handle() const override { return ref_.handle().bits(); }
  std::unique_ptr<Loan> lease(bool trying, Site site) const override {
    return loan(trying ? ref_.try_lease(site) : ref_.lease(site));
  }
  const Payload* get(bool by_operators) const override {
    return by_operators && ref_->value == (*ref_).value ? &*ref_ : ref_.get();
  }

 private:
  static const Ref<T, H>& of(const Reference& other) {
    return static_cast<const ReferenceOf&>(other).ref_;
  }

  Ref<T, H> ref_;
};

template <class Tag, unsigned IndexBits, unsigned GenerationBits>
Made made(BasicHandle<Tag, IndexBits, GenerationBits> handle) {
  return {handle.bits(), nullptr};
}
template <class T, class H>
Made made(Ref<T, H> ref) {
  if (!ref) return {};
  return {ref.handle().bits(), std::make_unique<ReferenceOf<T, H>>(std::move(ref))};
}

template <class Container>
class Adapter final : public Subject {
  using H = typename Container::handle_type;
  using T = std::remove_cvref_t<decltype(object_in(std::declval<Container>().lease(H())))>;
  static constexpr bool kHooked = std::is_base_of_v<Hooked, T>;
  static constexpr bool kGrows = std::is_default_constructible_v<Container>;
  static constexpr bool kMoves = !requires(Container pool) { pool.get(H()); };
  static constexpr bool kRows = requires(Container pool) { pool.template column<0>(); };
  static constexpr bool kPacked = kRows || requires(Container pool) { pool.span(); };
  static constexpr bool kCounted = requires(Container pool) { pool.collect(); };
  static constexpr bool kConcurrent = !requires(Container pool) { pool.allocate(); };

 public:
  static constexpr Kind kind(const char* name) {
    return {name,
            [](const Settings& settings) {
              return std::unique_ptr<Subject>(static_cast<Subject*>(new Adapter(settings)));
            },
            H::index_bits,
            H::generation_bits,
            std::numeric_limits<typename H::Bits>::max(),
            sizeof(T),
            alignof(T),
            kGrows,
            kMoves,
            kPacked,
            kRows || (kPacked && sizeof(T) % 8 != 0),
            kCounted,
            kConcurrent,
            kHooked,
            !std::is_nothrow_destructible_v<T>};
  }

  explicit Adapter(const Settings& settings) : pool_(open(settings)) {}

  Made make(Verb verb, [[maybe_unused]] Bits handle, const Recipe& recipe, Site site) override {
    const auto from = [&](const auto&... args) {
      if constexpr (!kConcurrent) {
        if (verb == Verb::allocate) return made(pool_.allocate(site));
        if (verb == Verb::try_allocate) return made(pool_.try_allocate(site));
        if (verb == Verb::construct) return made(pool_.construct(typed(handle), args..., site));
        if (verb == Verb::create_at) return made(pool_.create_at(typed(handle), args..., site));
      }
      return made(verb == Verb::create ? pool_.create(args..., site)
                                       : pool_.try_create(args..., site));
    };
    if constexpr (kRows) {
      return from(argument(recipe), Echo{recipe.payload.value});
    } else {
      return from(argument(recipe));
    }
  }
  bool destroy([[maybe_unused]] Bits handle, [[maybe_unused]] Site site) override {
    if constexpr (!kConcurrent) return pool_.destroy(typed(handle), site);
    return false;
  }
  bool destroy_later(Bits handle, Fence fence, Site site) override {
    return fence ? pool_.destroy_later(typed(handle), *fence, site)
                 : pool_.destroy_later(typed(handle), site);
  }
  std::size_t flush(Fence completed, Site site) override {
    return completed ? pool_.flush(*completed, site) : pool_.flush(site);
  }
  void clear(Site site) override { pool_.clear(site); }
  void reserve([[maybe_unused]] std::size_t count, [[maybe_unused]] Site site) override {
    if constexpr (!kConcurrent) pool_.reserve(count, site);
  }
  void shrink_to_fit([[maybe_unused]] Site site) override {
    if constexpr (!kConcurrent) pool_.shrink_to_fit(site);
  }

  bool contains(Bits handle) const override { return pool_.contains(typed(handle)); }
  HandleState state(Bits handle) const override { return pool_.state(typed(handle)); }
  std::unique_ptr<Loan> lease(Access access, bool constant, Bits handle, Site site) override {
    if (access == Access::peek) return loan(pool_.peek(typed(handle), site));
    return either(constant, [&](auto& pool) {
      return loan(access == Access::lease ? pool.lease(typed(handle), site)
                                          : pool.try_lease(typed(handle), site));
    });
  }
  const Payload* get([[maybe_unused]] bool constant, [[maybe_unused]] Bits handle) override {
    if constexpr (!kMoves) {
      return either(constant, [&](auto& pool) -> const T* { return pool.get(typed(handle)); });
    }
    return nullptr;
  }
  void each(bool constant, std::optional<Range> range, Site site, const Visit& visit) override {
    either(constant, [&](auto& pool) {
      for (auto entry : range ? pool.each(range->first, range->last, site) : pool.each(site)) {
        if constexpr (kRows) {
          const auto [handle, object, echo] = entry;
          if (!visit(handle.bits(), payload_of(object, echo))) break;
        } else if (!visit(entry.handle.bits(), entry.object)) {
          break;
        }
      }
    });
  }
  std::vector<Bits> handles() const override {
    std::vector<Bits> all;
    for (const H handle : pool_.handles()) all.push_back(handle.bits());
    return all;
  }
  void remark(Remark remark, Bits handle) override {
    if (remark == Remark::describe) pool_.describe(typed(handle), "label", handle);
    if (remark == Remark::keep) pool_.keep(typed(handle));
    if (remark == Remark::expect_destroyed) pool_.expect_destroyed(typed(handle));
  }

  std::size_t size() const override { return pool_.size(); }
  std::size_t capacity() const override { return pool_.capacity(); }
  Stats stats() const override {
    const auto stats = pool_.stats();
    if constexpr (kCounted) return {stats, stats.pending, stats.last_collected, stats.collections};
    return {stats};
  }

  void move_away(const std::function<void()>& meanwhile) override {
    Container elsewhere(std::move(pool_));
    meanwhile();
    pool_ = std::move(elsewhere);
  }
  void assign(const Settings& settings) override { pool_ = open(settings); }

  std::vector<std::byte> save() const override {
    std::vector<std::byte> bytes;
    if constexpr (!kCounted && !kConcurrent) {
      tenure::save(pool_, bytes, [](SaveWriter& out, const T& object, const auto&... echo) {
        out.write(payload_of(object, echo...).value);
        if constexpr (kHooked) out.write(std::uint64_t{object.id()});
      });
    }
    return bytes;
  }
  bool load([[maybe_unused]] std::span<const std::byte> bytes, [[maybe_unused]] Hooks& hooks,
            [[maybe_unused]] bool rewind, [[maybe_unused]] Site site) override {
    if constexpr (!kCounted && !kConcurrent) {
      const auto read_one = [&](SaveReader& in) {
        const Payload payload{in.read<std::uint8_t>()};
        const Recipe recipe{hooks, kHooked ? in.read<std::uint64_t>() : 0, payload};
        if constexpr (kRows) {
          return std::tuple(argument(recipe), Echo{payload.value});
        } else {
          return T(argument(recipe));
        }
      };
      return static_cast<bool>(tenure::load(pool_, bytes, read_one, {rewind}, site));
    }
    return false;
  }

  std::unique_ptr<Loan> span([[maybe_unused]] bool constant,
                             [[maybe_unused]] std::optional<Range> range,
                             [[maybe_unused]] Site site,
                             [[maybe_unused]] std::vector<Sight>& sights) override {
    if constexpr (kPacked) {
      return either(constant, [&](auto& pool) {
        auto span = range ? span_of(pool, range->first, range->last, site) : span_of(pool, site);
        for (const T& object : span) sights.push_back({span.handle(sights.size()).bits(), &object});
        return loan(std::move(span));
      });
    }
    return nullptr;
  }
  void sort([[maybe_unused]] Site site) override {
    [[maybe_unused]] const auto less = [](const T& a, const T& b) { return a.value < b.value; };
    if constexpr (kRows) {
      pool_.template sort<T>(less, site);
    } else if constexpr (kPacked) {
      pool_.sort(less, site);
    }
  }
  std::size_t erase_if([[maybe_unused]] const std::function<bool(const Payload&)>& doomed,
                       [[maybe_unused]] Site site) override {
    if constexpr (kPacked) {
      return pool_.erase_if([&](auto&... cells) { return doomed(payload_of(cells...)); }, site);
    }
    return 0;
  }

  std::unique_ptr<Reference> lock([[maybe_unused]] Bits handle,
                                  [[maybe_unused]] Site site) override {
    if constexpr (kCounted) return made(pool_.lock(typed(handle), site)).ref;
    return nullptr;
  }
  bool pending([[maybe_unused]] Bits handle) const override {
    if constexpr (kCounted) return pool_.pending(typed(handle));
    return false;
  }
  Bits find([[maybe_unused]] const void* address) const override {
    if constexpr (kCounted) return pool_.find(address).bits();
    return 0;
  }
  std::size_t collect(std::size_t max_objects, std::int64_t max_nanoseconds,
                      [[maybe_unused]] const ParallelFor& parallel_for,
                      [[maybe_unused]] Site site) override {
    [[maybe_unused]] const CollectBudget budget{max_objects,
                                                std::chrono::nanoseconds(max_nanoseconds)};
    if constexpr (kCounted) {
      return parallel_for ? pool_.collect(budget, parallel_for, site) : pool_.collect(budget, site);
    }
    return 0;
  }

 private:
  static Container open(const Settings& settings) {
    if constexpr (kGrows) {
      return Container(settings.name, settings.options);
    } else {
      return Container(settings.name, settings.capacity, settings.options);
    }
  }
  static H typed(Bits handle) { return H::from_bits(static_cast<typename H::Bits>(handle)); }

  static auto argument(const Recipe& recipe) {
    if constexpr (kHooked) {
      return recipe;
    } else {
      T object{};
      object.value = recipe.payload.value;
      return object;
    }
  }

  static auto span_of(auto& pool, auto... arguments) {
    if constexpr (kRows) {
      return pool.template column<T>(arguments...);
    } else {
      return pool.span(arguments...);
    }
  }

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
      KIND(Pool<Copied, Tiny<5, 2>>),
      KIND(Pool<Twelve>),
      KIND(FixedPool<Pinned, Tiny<2, 2>>),
      KIND(FixedPool<Payload, Tiny<8, 1>>),
      KIND(DensePool<Moved, Tiny<5, 2>>),
      KIND(ColumnPool<Tiny<8, 2>, Payload, Echo>),
      KIND(ColumnPool<Handle32<void>, Copied, Echo>),
      KIND(SharedPool<Pinned, Tiny<3, 2>>),
      KIND(SharedPool<Copied>),
      KIND(ConcurrentPool<Moved, Tiny<7, 2>>),
  };
#undef KIND
  return all;
}

}  // namespace tenure::model
