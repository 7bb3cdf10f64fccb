// Saves a pool, damages the save and mends its checksum, and loads it. A save that is refused must
// leave the pool untouched, and one that is accepted must give a pool that works.
#include <map>
#include <tenure/dense_pool.hpp>
#include <tenure/fuzz.hpp>
#include <tenure/save.hpp>

namespace {

using tenure::fuzz::Input;
using tenure::fuzz::require;
using Bytes = std::vector<std::byte>;
using Small = tenure::BasicHandle<void, 8, 2>;  // four groups of slots, which soon retire

constexpr std::size_t kSlots = 256;
constexpr std::size_t kHeader = 20;  // magic, version, size of the body
constexpr std::size_t kChecksum = 8;

// It owns memory, so that the sanitizers see a copy too many or too few.
using Item = std::vector<std::uint8_t>;

void write_item(tenure::SaveWriter& out, const Item& item) { out.write(item.at(0)); }
Item read_item(tenure::SaveReader& in) { return {in.read<std::uint8_t>()}; }

template <class Pool>
Bytes save(const Pool& pool) {
  Bytes bytes;
  tenure::save(pool, bytes, write_item);
  return bytes;
}

// Written from the documented format.
Bytes reseal(const Bytes& damaged) {
  const auto body = std::span(damaged).subspan(kHeader, damaged.size() - kHeader - kChecksum);
  Bytes bytes(damaged.begin(), damaged.begin() + kHeader - 8);
  tenure::SaveWriter out(bytes);
  out.write(std::uint64_t{body.size()});
  out.write_bytes(body);
  std::uint64_t sum = bytes.size();
  tenure::SaveReader in(bytes);
  while (in.remaining() >= 8) sum = tenure::detail::scramble(sum + in.read<std::uint64_t>());
  while (in.remaining() != 0) sum = tenure::detail::scramble(sum + in.read<std::uint8_t>());
  out.write(sum);
  return bytes;
}

// Counted from either end, as the table comes first and the waiting objects last.
std::ptrdiff_t choose_offset(Input& input, const Bytes& bytes) {
  const std::size_t distance = input.number("offset", 0U, 1023U) % bytes.size();
  const bool from_end = input.number("from_end", false, true);
  return static_cast<std::ptrdiff_t>(from_end ? bytes.size() - 1 - distance : distance);
}

Bytes damage(Input& input, Bytes bytes) {
  for (auto edits = input.number("edits", 0, 3); edits != 0; --edits) {
    const auto at = bytes.begin() + choose_offset(input, bytes);
    const auto value = input.number<std::uint8_t>("value", 0, 255);
    const std::ptrdiff_t word = std::min<std::ptrdiff_t>(4, bytes.end() - at);
    switch (input.number("edit", 0, 4)) {
      case 0:
        *at = std::byte{value};
        break;
      case 1:
        *at ^= std::byte{1} << value % 8;
        break;
      case 2:
        std::fill_n(at, word, std::byte{0xff});
        break;
      case 3:
        bytes.insert(at, {std::byte{value}, {}, {}, {}});
        break;
      default:
        bytes.erase(at, at + word);
    }
  }
  return bytes;
}

// Uses a pool, knowing only the live objects that it starts with.
template <class Pool>
class Player {
  using Handle = typename Pool::handle_type;

 public:
  Player(Input& input, Pool& pool) : input_(input), pool_(pool) {
    for (auto [handle, item] : pool.each()) {
      require(live_.emplace(handle, item).second, "each() visits an object once");
      issued_.insert(handle);
    }
  }

  void play(const char* name) {
    for (auto steps = input_.number(name, 0, 15); steps != 0; --steps) step();
    require(pool_.size() == live_.size() && pool_.stats().peak >= live_.size(),
            "a pool counts its live objects");
    for (const Handle handle : issued_) {
      const auto item = pool_.try_lease(handle);
      require(live_.contains(handle) ? item && *item == live_[handle] : !item,
              "a handle leads to its own object, until that dies");
    }
  }

  void use_up() {
    pool_.clear();
    pool_.flush();
    std::set<std::size_t> slots;
    while (const Handle handle = pool_.try_allocate()) {
      require(!issued_.contains(handle) && slots.insert(handle.index()).second,
              "no handle is issued twice");
    }
    require(slots.size() + pool_.stats().retired == kSlots, "no slot is lost");
  }

 private:
  void step() {
    constexpr unsigned counts[] = {1, 2, 3, 70};
    const unsigned count = counts[input_.number("count", 0, 3)];
    const int call = input_.number("call", 0, 7);
    const auto number = input_.number<std::uint8_t>("number", 0, 255);
    if (call == 0) return pool_.shrink_to_fit();
    if (call == 1) return void(pool_.flush(number));
    for (unsigned i = 0; i < count; ++i) {
      const Item item{static_cast<std::uint8_t>(number + i)};
      if (call == 2) add(pool_.try_create(item), item);
      if (call == 3) add(pool_.try_allocate(), {});
      if (call == 4) add(pool_.create_at(mirrored(item[0]), item), item);
      if (call == 5 && !promised_.empty()) construct(item);
      if (call >= 6 && !live_.empty()) destroy(call == 7, item[0]);
    }
  }

  Handle mirrored(std::size_t index) const {
    const std::size_t generation = issued_.empty() ? 1 : issued_.begin()->generation();
    return tenure::detail::make_handle<Handle>(index, generation);
  }
  void add(Handle handle, const Item& item) {
    if (!handle) return;
    require(issued_.insert(handle).second, "no handle is issued twice");
    item.empty() ? promised_.push_back(handle) : void(live_[handle] = item);
  }
  void construct(const Item& item) {
    live_[pool_.construct(promised_.back(), item)] = item;
    promised_.pop_back();
  }
  void destroy(bool later, std::size_t choice) {
    const auto doomed = std::next(live_.begin(), static_cast<long>(choice % live_.size()));
    require(later ? pool_.destroy_later(doomed->first, choice) : pool_.destroy(doomed->first),
            "a live object can be destroyed");
    live_.erase(doomed);
  }

  Input& input_;
  Pool& pool_;
  std::map<Handle, Item> live_;
  std::set<Handle> issued_;
  std::vector<Handle> promised_;
};

// `open` makes an empty pool of kSlots slots, with a max_size.
template <class Open>
void check(Input& input, Open open) {
  auto origin = open(kSlots);
  Player(input, origin).play("steps before the save");
  const Bytes whole = save(origin);
  Bytes bytes = damage(input, whole);
  const bool sealed = input.number("unsealed", 0, 7) != 7;
  if (sealed) bytes = reseal(bytes);

  const std::size_t max_size = input.number("limited", 0, 7) == 7 ? 2 : kSlots;
  auto pool = open(max_size);
  Player(input, pool).play("steps before the load");
  const Bytes before = save(pool);
  const tenure::LoadResult result = tenure::load(pool, bytes, read_item, {.rewind = true});
  Input::list_argument("load", result.message());
  if (!result) {
    require(bytes != whole || max_size != kSlots, "a whole save is loaded");
    return require(save(pool) == before, "a refused save leaves the pool untouched");
  }
  require(sealed || std::ranges::equal(std::span(bytes).first(result.size), whole),
          "the checksum notices damage");
  require(pool.size() <= max_size, "a load keeps to max_size");

  Player player(input, pool);
  player.play("steps after the load");
  const Bytes again = save(pool);
  require(tenure::load(origin, again, read_item, {.rewind = true}) && save(origin) == again,
          "a loaded pool can be saved and loaded");
  if (max_size == kSlots) player.use_up();
}

}  // namespace

TENURE_FUZZ_TARGET(input) {
  switch (input.number("kind", 0, 2)) {
    case 0:
      return check(input, [](std::size_t max_size) {
        return tenure::Pool<Item, Small>("saved", {.max_size = max_size});
      });
    case 1:
      return check(input, [](std::size_t max_size) {
        return tenure::FixedPool<Item>("saved", kSlots, {.max_size = max_size});
      });
    default:
      return check(input, [](std::size_t max_size) {
        return tenure::DensePool<Item, Small>("saved", {.max_size = max_size});
      });
  }
}
