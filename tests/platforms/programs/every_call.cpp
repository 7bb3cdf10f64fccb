// Instantiates the public templates, for headers.sh to compile. It also runs on each platform, and
// prints what must be the same on all: handles, their order, and the bytes of saves.
#include <cstdio>
#include <functional>
#include <map>
#include <string>
#include <thread>
#include <tuple>
#include <unordered_set>
#include <utility>
#include <vector>

#include "support/programs.hpp"
#include "tenure/capture.hpp"
#include "tenure/census.hpp"
#include "tenure/concurrent_pool.hpp"
#include "tenure/dense_pool.hpp"
#include "tenure/fuzz.hpp"
#include "tenure/handle_map.hpp"
#include "tenure/memory.hpp"
#include "tenure/pool.hpp"
#include "tenure/save.hpp"
#include "tenure/shared_pool.hpp"
#include "tenure/timeline.hpp"
#include "tenure/tracker.hpp"

static_assert(tenure::Site::current().line() == (TENURE_TRACKING ? __LINE__ : 0));

namespace {

struct Item {
  std::string label;
  std::int32_t weight;
};

void write_item(tenure::SaveWriter& out, const Item& item) { out.write(item.label, item.weight); }
Item read_item(tenure::SaveReader& in) { return {in.read<std::string>(), in.read<std::int32_t>()}; }

void print(const std::vector<std::byte>& bytes) {
  for (const std::byte byte : bytes) std::printf("%02x", static_cast<unsigned>(byte));
  std::puts("");
}

template <class Pool>
void ask(Pool& pool, typename Pool::handle_type handle) {
  REQUIRE(pool.contains(handle) && !pool.empty() && pool.size() <= pool.capacity());
  REQUIRE(pool.lease(handle)->weight == pool.try_lease(handle)->weight && pool.peek(handle));
  pool.describe(handle, "label", 4);
  pool.keep(handle);
  pool.expect_destroyed(handle);
  std::unordered_set<typename Pool::handle_type> seen;
  for (auto [each, item] : pool.each()) seen.insert(each);
  for (auto [each, item] : pool.each(0, 4)) REQUIRE(seen.contains(each) && item.weight >= 0);
  for (const auto each : pool.handles()) std::printf("%s ", std::to_string(each.bits()).c_str());
  REQUIRE(pool.stats().live == seen.size());
}

template <class Pool>
void change(Pool pool, Pool copy) {
  const auto first = pool.create("first", 1);
  const auto later = pool.allocate();
  REQUIRE(pool.state(later) == tenure::HandleState::allocated && first != later);
  REQUIRE(pool.construct(later, {.label = "later", .weight = 2}) == later);
  REQUIRE(pool.destroy(pool.try_create()) && pool.destroy_later(pool.create({"third", 3}), 5));
  ask(pool, first);
  ask(std::as_const(pool), later);

  std::vector<std::byte> bytes;
  tenure::save(pool, bytes, write_item);
  print(bytes);
  REQUIRE(tenure::load(copy, bytes, read_item) && copy.contains(first) && pool.flush(5) == 1);

  tenure::HandleMap<typename Pool::handle_type, std::string> notes;
  notes[first] = notes.emplace(later, "note");
  for (auto [handle, note] : std::as_const(notes)) REQUIRE(*notes.find(handle) == note);
  pool.clear();
  REQUIRE(notes.erase(first) && notes.erase_dead(pool) == 1);
  pool.shrink_to_fit();
  REQUIRE(!pool.create_at(first, "dead", 4));
  pool = std::move(copy);
}

void use_packed_pools() {
  tenure::DensePool<int> numbers{"numbers"};
  numbers.reserve(8);
  for (const int number : {3, 1, 2}) REQUIRE(static_cast<bool>(numbers.create(number)));
  numbers.sort(std::less<>());
  REQUIRE(numbers.span()[0] == 1 && std::as_const(numbers).span(1, 2).size() == 1);
  REQUIRE(numbers.erase_if([](int number) { return number > 1; }) == 2);

  tenure::ColumnPool<struct Body, Item, short> bodies{"bodies", {.seed = 1}};
  const auto body = bodies.create({"body", 1}, short{2});
  REQUIRE(bodies.lease(body).get<short>() == 2 && bodies.column<Item>().handle(0) == body);
  bodies.sort<short>(std::greater<>());
  for (auto [handle, item, mass] : bodies.each()) REQUIRE(handle == body && item.weight < mass);
  std::vector<std::byte> bytes;
  tenure::save(bodies, bytes, [](auto& out, const Item& /*item*/, short mass) { out.write(mass); });
  print(bytes);
  const auto read = [](tenure::SaveReader& in) { return std::tuple{Item{}, in.read<short>()}; };
  REQUIRE(static_cast<bool>(tenure::load(bodies, bytes, read, {.rewind = true})));
}

void use_a_shared_pool() {
  tenure::SharedPool<Item> items{"items", {.seed = 1}};
  tenure::Ref<Item> item = items.create("shared", 1);
  const auto weak = item.handle();
  ask(items, weak);
  REQUIRE(items.lock(weak) == item && items.find(item.get()) == weak);
  REQUIRE(item->weight == (*item).weight && item.try_lease());
  item.reset();
  REQUIRE(items.pending(weak) && items.collect({.max_objects = 1}) == 1);
  item = items.create();
  item = nullptr;
  const auto one_by_one = [](std::size_t count, auto job) {
    for (std::size_t i = 0; i < count; ++i) job(i);
  };
  REQUIRE(items.collect({}, one_by_one) == 1);
}

void use_a_concurrent_pool() {
  tenure::ConcurrentPool<Item> jobs{"jobs", 1000, {.seed = 1}};
  ask(jobs, jobs.create("job", 1));
  const auto work = [&] {
    for (int i = 0; i < 400; ++i) {
      const auto job = jobs.try_create("job", i);
      REQUIRE(jobs.get(job)->weight == i && jobs.destroy_later(job));
    }
  };
  std::thread other(work);
  work();
  other.join();
  REQUIRE(jobs.flush() == 800);
}

void track_others() {
  const tenure::Scope scope{"scope"};
  const auto guard = scope.enter();
  const tenure::Tracker ids{"ids"};
  ids.created(short{-1}, 16);
  ids.used(&ids);
  ids.destroyed(short{-1});

  tenure::TrackedResource resource{"resource", std::pmr::new_delete_resource()};
  const std::pmr::vector<int> numbers(3, &resource);
  using Allocator = tenure::TrackedAllocator<std::pair<const int, int>>;
  std::map<int, int, std::less<>, Allocator> nodes{Allocator{"nodes"}};
  nodes[1] = 2;
  REQUIRE(scope.survivors().size() == (TENURE_TRACKING ? 2 : 0));
  REQUIRE(tenure::census().empty() != TENURE_TRACKING);
}

void fuzz(tenure::fuzz::Input& input) {
  tenure::FixedPool<int, tenure::BasicHandle<int, 4, 4>> pool{"tiny", 4};
  tenure::fuzz::Handles handles(input, "handle", pool);
  input.run({{"create", [&] { handles.add(pool.try_create(input.number<short>("n", -1, 1))); }},
             {"destroy", [&] { pool.destroy(handles.live()); }}});
}

}  // namespace

int main() {
  const tenure::PoolOptions seeded{.seed = 1};
  using Small = tenure::FixedPool<Item, tenure::Handle32<Item>>;
  change(tenure::Pool<Item>{"a", seeded}, tenure::Pool<Item>{"a", seeded});
  change(Small{"b", 8, seeded}, Small{"b", 8, seeded});
  change(tenure::DensePool<Item>{"c", seeded}, tenure::DensePool<Item>{"c", seeded});
  use_packed_pools();
  use_a_shared_pool();
  use_a_concurrent_pool();
  track_others();
  const std::uint8_t bytes[] = {0, 1, 1, 0};
  return tenure::fuzz::run_input(bytes, sizeof bytes, fuzz);
}
