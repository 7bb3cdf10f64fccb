#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {
namespace {

// Lets one type of HandleMap serve every kind of pool.
struct Widened {
  Handle<void> key(Bits handle) const {
    return Handle<void>::from_bits(pool.shadow->index_of(handle) << 32 |
                                   pool.shadow->generation_of(handle));
  }
  HandleState state(Handle<void> wide) const {
    return pool.real->state(Bits{wide.index()} << pool.shadow->kind->generation_bits |
                            wide.generation());
  }

  const Pair& pool;
};

// What storing under `key` has done to the slot's other values. The map can only guess which owner
// is later, unless there is just one other and their generations are near.
void notice_evictions(Pair& pool, Handle<void> key, bool was_there) {
  std::vector<Handle<void>> others;
  for (const auto& [other, note] : pool.notes) {
    if (other.index() == key.index() && other != key) others.push_back(other);
  }
  for (const Handle<void> other : others) {
    const bool kept = pool.side_data.contains(other);
    const auto [earlier, later] = std::minmax(other, key);
    require(was_there || others.size() != 1 || later.bits() - earlier.bits() > 1000 ||
                kept == (other > key),
            "storing drops the value of an earlier owner, and keeps that of a later one");
    if (!kept) pool.notes.erase(other);
  }
}

}  // namespace

void Model::lease(Pair& pool) {
  const Bits handle = choose_handle(pool);
  const std::uint64_t bits = input_.up_to(255);
  auto access = static_cast<Access>(bits % 3);
  Call call = begin(pool, Verb::lease, "lease");
  Object* object = pool.shadow->live(handle);
  if (kDebug && object == nullptr && destructors_ != 0) {
    access = std::max(access, Access::try_lease);
  }
  if (object == nullptr && access == Access::lease) {
    call.handler_throws = true;
    call.due.push_back(*misuse(pool, handle, true));
  }

  constexpr const char* names[] = {"lease", "try_lease", "peek"};
  list(pool, ".%s(%s)", names[static_cast<int>(access)], spell(handle).c_str());
  std::unique_ptr<Loan> loan;
  const auto real_call = [&] {
    loan = pool.real->lease(access, (bits & 4) != 0, handle, call.site);
  };
  if (!kDebug && !call.due.empty()) return expect_stop(call, call.due[0].kind, real_call);
  perform(call, real_call);
  require(pool.real->contains(handle) == (object != nullptr), "contains() knows the live handles");
  use_loan(call, object, std::move(loan), (bits & 8) == 0);
}

void Model::use_loan(Call& call, Object* object, std::unique_ptr<Loan> loan, bool wants_to_hold) {
  require((loan != nullptr) == (object != nullptr), "only a live handle can be leased");
  if (object == nullptr) return;
  check_object(call.pool, *object, loan->object());
  loan->write(++object->value);
  if (!wants_to_hold || !may_hold(call.pool)) return;
  list(call.pool, ": the lease stays open");
  object->leases.push_back(call.site);
  held_.push_back({std::move(loan), &call.pool, call.site, object, {}});
}

// With debug off a pool cannot see a lease, so holding one could only be the model's own fault. One
// that outlasted a destructor would stop a teardown, or a create() that has to grow again, and a
// packed pool would be past looking for it.
bool Model::may_hold(const Pair& pool) const {
  return kDebug && !inside(pool, Verb::teardown) && !inside(pool, Running::remnant) &&
         !(kind_.packed && is_busy(pool));
}

void Model::end_lease(Pair& /*pool*/) {
  if (!held_.empty()) end_lease_at(input_.up_to(255) % held_.size());
}

void Model::end_lease_at(std::size_t position) {
  Held& held = held_[position];
  Object* object = held.object;
  list(*held.pool, ": a lease of %s ends", object ? spell(object->handle).c_str() : "a span");
  require(object == nullptr || held.loan->object()->value == object->value,
          "a lease stays good until it ends");
  std::vector<Site>& sites = object != nullptr ? object->leases : held.pool->shadow->spans;
  sites.erase(std::ranges::find_if(sites, [&](const Site& site) {
    return site.line() == held.site.line() && site.file() == held.site.file();
  }));
  for (Object* spanned : held.spanned) --spanned->spans;
  if (position % 2 == 0) held.loan->end();  // or else its destructor does
  held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(position));
}

void Model::end_leases(const Pair& pool) {
  for (std::size_t i = held_.size(); i-- != 0;) {
    if (held_[i].pool == &pool) end_lease_at(i);
  }
}

void Model::get(Pair& pool) {
  const Bits handle = choose_handle(pool);
  list(pool, ".get(%s)", spell(handle).c_str());
  const Payload* found = pool.real->get(flag(), handle);
  Object* object = pool.shadow->live(handle);
  require((found != nullptr) == (object != nullptr), "get() finds only live objects");
  if (object == nullptr) return;
  object->handed_out = true;
  check_object(pool, *object, found);
}

std::map<Bits, std::size_t> Model::places_of_live(Pair& pool) const {
  const Shadow& shadow = *pool.shadow;
  std::map<Bits, std::size_t> places;
  if (kind_.packed) {
    std::size_t place = 0;
    for (const Sight& sight : layout(pool)) places[sight.handle] = place++;
  } else {
    for (const Object* object : shadow.those(State::live)) {
      places[object->handle] = shadow.index_of(object->handle);
    }
  }
  return places;
}

void Model::each(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const std::uint64_t bits = input_.up_to(255);
  const std::optional<Range> range = choose_range((bits & 1) != 0);
  const Range wanted = range.value_or(Range{0, SIZE_MAX});
  std::map<Bits, std::size_t> places = places_of_live(pool);  // at the start
  const std::size_t gone = shadow.count(State::gone);
  std::size_t next = wanted.first;
  std::set<Bits> visited;

  range ? list(pool, ".each(%zu, %zu)", range->first, range->last) : list(pool, ".each()");
  const Site opened = site("each");
  std::uint64_t visits_left = bits >> 4 != 0 ? bits >> 4 : UINT64_MAX;
  shadow.loops.push_back({opened, nullptr});
  ++depth_;
  pool.real->each((bits & 2) != 0, range, opened, [&](Bits handle, const Payload& found) {
    const Object* object = shadow.loops.back().visiting = shadow.live(handle);
    require(object != nullptr && visited.insert(handle).second, "each() visits live objects, once");
    if (!kind_.packed || (shadow.count(State::gone) == gone && places.contains(handle))) {
      const std::size_t place = kind_.packed ? places[handle] : shadow.index_of(handle);
      require(place >= next && place < wanted.last, "each() goes through its range in order");
      next = place + 1;
    }
    check_object(pool, *object, &found);
    if ((bits & 12) != 0) list(pool, ": the loop is at %s", spell(handle).c_str());
    for (std::uint64_t steps = bits >> 2 & 3; steps != 0 && may_nest(); --steps) step();
    return --visits_left != 0;
  });
  --depth_;
  shadow.loops.pop_back();
  for (const auto& [handle, place] : places) {
    require(place < wanted.first || place >= (visits_left != 0 ? wanted.last : next) ||
                shadow.live(handle) == nullptr || visited.contains(handle),
            "each() visits every live object");
  }
}

void Model::span(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const std::uint64_t bits = input_.up_to(7);
  const std::optional<Range> range = choose_range((bits & 1) != 0);
  const auto [first, last] = range.value_or(Range{0, SIZE_MAX});
  const std::vector<Sight> all = layout(pool);
  range ? list(pool, ".span(%zu, %zu)", first, last) : list(pool, ".span()");
  Held held{nullptr, &pool, site("span"), nullptr, {}};
  std::vector<Sight> sights;
  held.loan = pool.real->span((bits & 2) != 0, range, held.site, sights);
  const std::size_t end = std::min(last, all.size());
  require(sights.size() == end - std::min(first, end), "a span has the places that were asked for");
  for (std::size_t i = 0; i < sights.size(); ++i) {
    require(sights[i].object == all[first + i].object, "a span is a part of the whole array");
    if (sights[i].handle == 0) continue;
    held.spanned.push_back(shadow.live(sights[i].handle));
    check_object(pool, *held.spanned.back(), sights[i].object);
  }
  if ((bits & 4) != 0 || !may_hold(pool)) return;
  list(pool, ": the span stays open");
  for (Object* object : held.spanned) ++object->spans;
  shadow.spans.push_back(held.site);
  held_.push_back(std::move(held));
}

// Of a packed pool. The objects are not to be read.
std::vector<Sight> Model::layout(Pair& pool) const {
  const Shadow& shadow = *pool.shadow;
  std::vector<Sight> sights;
  pool.real->span(true, std::nullopt, site("layout"), sights);
  std::size_t live = 0;
  for (const Sight& sight : sights) {
    require(sight.handle == 0 || shadow.live(sight.handle) != nullptr, "a span names live objects");
    live += sight.handle != 0 ? 1 : 0;
  }
  require(live == shadow.count(State::live) && sights.size() == shadow.bodies(),
          "a packed array has every object, and no holes");
  return sights;
}

void Model::remark(Pair& pool) {
  const Bits handle = choose_handle(pool);
  const std::uint64_t choice = input_.up_to(3);
  if (choice == 3) {
    list(pool, ": a frame ends");
    return frame();
  }
  constexpr const char* names[] = {"describe", "keep", "expect_destroyed"};
  list(pool, ".%s(%s)", names[choice], spell(handle).c_str());
  const auto remark = static_cast<Remark>(choice);
  pool.real->remark(remark, handle);
  Object* object = pool.shadow->issued(handle);
  if (object != nullptr && object->is_tracked() && remark == Remark::keep) object->kept = true;
}

void Model::use_side_data(Pair& pool) {
  const Widened widened{pool};
  const Handle<void> key = widened.key(choose_handle(pool));
  auto& map = pool.side_data;
  const auto note = pool.notes.find(key);
  const bool known = note != pool.notes.end();
  const std::uint64_t choice = input_.up_to(7);
  list(pool, ": its HandleMap takes call %d for %u:%d", static_cast<int>(choice), key.index(),
       static_cast<int>(key.generation()));
  require(known ? *map.find(key) == note->second : !map.contains(key),
          "side data is found by the very handle that it was stored under");
  if (choice <= 3 && key && key.index() < 300) {
    Pair::Note& stored = pool.notes[key] = std::make_shared<Handle<void>>(key);
    choice == 0 ? map[key] = stored : map.emplace(key, stored);
    notice_evictions(pool, key, known);
  } else if (choice == 4) {
    require(map.erase(key) == known, "erase() says whether it erased");
    if (known) pool.notes.erase(note);
  } else if (choice == 5) {
    const std::size_t dead = std::erase_if(pool.notes, [&](const auto& entry) {
      return widened.state(*entry.second) == HandleState::dead;
    });
    require(map.erase_dead(widened) == dead, "erase_dead() counts what it erased");
  } else if (choice == 6) {
    auto copy = map;
    map.clear();
    require(map.empty() && map.begin() == map.end(), "a cleared map is empty");
    map = std::move(copy);
  }
  std::size_t count = 0;
  for (const auto [handle, value] : std::as_const(map)) {
    require(value == pool.notes.at(handle) && value.use_count() == 2, "a map has each value once");
    ++count;
  }
  require(map.size() == count && count == pool.notes.size(), "a map counts its values");
}

void Model::write_after_destroy(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const Object* object = shadow.issued(choose_handle(pool));
  if (object == nullptr || is_busy(pool)) return;
  Slot& slot = shadow.slot_of(*object);
  if (slot.owner != nullptr || slot.address == nullptr) return;
  const std::size_t offset = input_.up_to(255) % kind_.object_size;
  list(pool, ": byte %zu of dead object %s is written to", offset, spell(object->handle).c_str());
  scribble(&slot.address->value + offset);
  slot.scribbled = true;
}

}  // namespace tenure::model
