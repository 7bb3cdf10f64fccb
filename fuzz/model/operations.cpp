// Each operation predicts its violations, makes the real call, and checks what came of it. A call
// that must stop the program is left out, unless there is a safe way out of it.
#include <algorithm>

#include "model/last_words.hpp"
#include "model/model.hpp"

namespace tenure::model {
namespace {

// With debug off.
void expect_stop(const Shadow& shadow, ViolationKind kind, const std::function<void()>& real_call) {
  const std::string words = last_words(real_call).value_or("");
  require(words.starts_with(std::string("tenure: ERROR: ") + to_string(kind) + " in pool \"" +
                            shadow.settings.name + '"') &&
              words.find('\n') == words.size() - 1,
          "misuse stops the program with one line that names it");
}

}  // namespace

using Running = Call::Running;

Call Model::begin(Pair& pool, Verb verb, const char* name) {
  Call call{pool, verb, site(name)};
  call.handler_throws = kDebug && flag() && destructors_ == 0;
  if (verb != Verb::lease && inside(pool, Running::growth_destructor)) {
    call.due.push_back({ViolationKind::relocation_under_lease, {}});
  }
  return call;
}

bool Model::may_try_to_grow(Call& call, bool must_move) {
  if (!kind_.grows) return true;
  std::vector<Site> leases = call.pool.shadow->open_leases();
  if (leases.empty() && !inside(call.pool, [](const Call&) { return true; })) return true;
  call.due = {{ViolationKind::relocation_under_lease, std::move(leases)}};
  if (must_move) call.handler_throws = kDebug && destructors_ == 0;
  return !must_move || call.handler_throws;
}

// False if it threw.
bool Model::perform(Call& call, const std::function<void()>& real_call) {
  calls_.push_back(&call);
  bool threw = false;
  try {
    real_call();
  } catch (const Thrown&) {
    threw = true;
  }
  calls_.pop_back();
  require(threw == call.throwing, "an exception reaches the caller");
  require(!kDebug || threw || call.due.empty(), "misuse raises its violation");
  require(call.spare_copies == 0, "growth leaves one copy of each object");
  if (call.may_grow()) notice_growth(call.pool);
  return !threw;
}

void Model::create(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const bool trying = flag();
  Call call = begin(pool, trying ? Verb::try_create : Verb::create, "create");
  Object& object = objects_.emplace_back();
  object.id = objects_.size() - 1;
  object.value = static_cast<std::uint8_t>(steps_);
  object.temper = choose_temper();
  object.created = call.site;
  call.target = &object;
  if (!may_try_to_grow(call, !shadow.full() && shadow.slots_taken() >= pool.capacity)) return;
  // With debug off, filling the pool from under a create() that is growing it would stop that one.
  if (!kDebug && inside(pool, Running::growth_destructor)) return;
  // Only a creation that runs straight through shows which slot it took.
  if (std::ranges::any_of(shadow.slots, [](const auto& slot) { return slot.second.scribbled; })) {
    object.temper.constructor_calls = 0;
    object.temper.constructor_throws = false;
  }

  list(pool, ".%s(object %zu)", trying ? "try_create" : "create", object.id);
  Bits handle = 0;
  const auto real_call = [&] {
    handle = pool.real->create(trying, *this, object.id, {object.value}, call.site);
  };
  if (!kDebug && !trying && shadow.full()) {
    return expect_stop(shadow, ViolationKind::pool_exhausted, real_call);
  }
  const bool returned = perform(call, real_call);
  if (handle != 0) return born(call, handle);
  require(!returned || object.state == State::unborn, "a new object's handle is not null");
  require(!returned || shadow.full() || call.starved, "a pool with room creates");
  require(!returned || trying || call.raised_exhaustion, "create() reports a full pool");
  shadow.enter(object, State::gone);
}

void Model::born(Call& call, Bits handle) {
  Shadow& shadow = *call.pool.shadow;
  Object& object = *call.target;
  list(call.pool, ": object %zu is %s", object.id, spell(handle).c_str());
  if (!kind_.has_hooks) constructing(call, object);
  require(object.state == State::constructing, "create() runs a constructor");
  shadow.publish(object, handle);
  require(std::exchange(shadow.slot_of(object).scribbled, false) == call.raised_scribble,
          "a write to a dead slot is reported when the slot is used again");

  if (const Seed seed = shadow.settings.options.seed; !seed.given) {
    require(kind_.generation_bits < 32 || unseeded_handles_.insert(handle).second,
            "no pool issues another's handle");
  } else if (shadow.history.size() == 1) {
    const Bits generation = handle - (shadow.index_of(handle) << kind_.generation_bits);
    require(first_generations_.try_emplace({shadow.settings.name, seed.value}, generation)
                    .first->second == generation,
            "pools with one name and seed start alike");
  }
  check_object(call.pool, object,
               call.pool.real->lease(Access::peek, true, handle, call.site).get());
}

void Model::reserve(Pair& pool) {
  const Shadow& shadow = *pool.shadow;
  Call call = begin(pool, Verb::reserve, "reserve");
  std::size_t count = input_.up_to(255);
  if (count == 255 && shadow.settings.options.allocator.allocate != nullptr) count = SIZE_MAX;
  const std::size_t limit = shadow.slot_limit();
  const std::size_t unusable =
      shadow.slots_taken() - shadow.count(State::live) - shadow.count(State::constructing);
  const std::size_t needed =
      std::min(std::min({count, shadow.settings.options.max_size, limit}) + unusable, limit);
  if (!may_try_to_grow(call, needed > pool.capacity)) return;
  list(pool, ".reserve(%zu)", count);
  if (!perform(call, [&] { pool.real->reserve(count, call.site); })) return;
  require(call.starved == call.raised_exhaustion, "reserve() reports a lack of memory");
  require(call.starved || pool.capacity >= needed, "reserve() makes room");
}

void Model::destroy(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const Bits handle = choose_handle(pool);
  const bool later = input_.up_to(2) == 2;
  const Fence fence = later ? choose_fence() : std::nullopt;
  Call call = begin(pool, later ? Verb::destroy_later : Verb::destroy, "destroy");
  Object* object = call.target = shadow.live(handle);
  const bool leased = object != nullptr && !object->leases.empty();
  if (handle == 0) {
    call.due.clear();
  } else if (object == nullptr) {
    if (const auto fault = shadow.misuse(handle, false)) call.due.push_back(*fault);
  } else if (leased && !later) {
    call.due.push_back(Shadow::destroyed_under_lease(*object));
  }

  list(pool, ".destroy%s(%s%s%s)", later ? "_later" : "", spell(handle).c_str(), fence ? ", " : "",
       fence ? std::to_string(*fence).c_str() : "");
  bool destroyed = false;
  const bool returned = perform(call, [&] {
    destroyed = later ? pool.real->destroy_later(handle, fence, call.site)
                      : pool.real->destroy(handle, call.site);
  });
  if (!returned) return;
  require(destroyed == (object != nullptr && !call.starved), "destroy() says whether it destroyed");
  if (!destroyed) return;
  if (later || leased) return shadow.kill(*object, State::waiting, call.site, fence.value_or(0));
  if (!kind_.has_hooks) shadow.kill(*object, State::destructing, call.site);
  expect_destructed(call, *object);
}

void Model::flush(Pair& pool) {
  const Fence completed = choose_fence();
  Call call = begin(pool, Verb::flush, "flush");
  call.completed = completed.value_or(UINT64_MAX);
  std::vector<Object*> due = pool.shadow->those(State::waiting);
  std::erase_if(due, [&](const Object* object) { return object->fence > call.completed; });
  for (const Object* object : due) {
    if (object->leases.empty() || object->spared) continue;
    call.due.push_back(Shadow::destroyed_under_lease(*object));
  }

  list(pool, ".flush(%s)", completed ? std::to_string(*completed).c_str() : "");
  std::size_t count = 0;
  if (perform(call, [&] { count = pool.real->flush(completed, call.site); })) {
    for (Object* object : due) {
      if (!object->spared && !call.starved) expect_destructed(call, *object);
    }
    require(count == call.destructed, "flush() counts what it destructed");
  }
  finish_sweep(pool);
}

void Model::clear(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  Call call = begin(pool, Verb::clear, "clear");
  for (const Object* object : shadow.those(State::live)) {
    if (!object->leases.empty()) call.due.push_back(Shadow::destroyed_under_lease(*object));
  }
  list(pool, ".clear()");
  const bool returned = perform(call, [&] { pool.real->clear(call.site); });
  if (call.starved) {  // part of the way through putting the leased objects off
    for (Object* object : shadow.those(State::live)) {
      if (object->leases.empty() || pool.real->contains(object->handle)) continue;
      shadow.kill(*object, State::waiting, call.site);
      object->swept = true;
    }
  } else if (returned) {
    kill_all(call);
    for (Object* object : shadow.those(State::doomed)) expect_destructed(call, *object);
  }
  finish_sweep(pool);
}

void Model::kill_all(Call& call) {
  Shadow& shadow = *call.pool.shadow;
  for (Object* object : shadow.those(State::live)) {
    require(object->leases.empty() || object->spared, "clear() reports a leased object");
    shadow.kill(*object, object->leases.empty() ? State::doomed : State::waiting, call.site);
    object->swept = true;
  }
}

void Model::finish_sweep(Pair& pool) const {
  const bool sweeping = inside(pool, [](const Call& call) { return call.sweeps(); });
  for (Object* object : pool.shadow->history) {
    object->swept = object->swept && sweeping;
    object->spared = object->spared && (sweeping || inside(pool, Verb::flush));
  }
}

void Model::expect_destructed(Call& call, Object& object) {
  Shadow& shadow = *call.pool.shadow;
  if (!shadow.kind->has_hooks) {
    shadow.vacate(object);
    ++call.destructed;
  }
  require(object.state == State::gone, "an object is destructed when its time has come");
}

void Model::open(Pair& pool, const Settings& settings) {
  const PoolOptions& options = settings.options;
  std::string text;
  if (!kind_.grows) text += ", " + std::to_string(settings.capacity);
  if (options.max_size != SIZE_MAX) text += ", .max_size = " + std::to_string(options.max_size);
  if (options.seed.given) text += ", .seed = " + std::to_string(options.seed.value);
  if (options.resident) text += ", .resident";
  if (options.allocator.allocate != nullptr) text += ", .allocator";
  list(pool, " = %s{\"%s\"%s}", kind_.name, settings.name.c_str(), text.c_str());
  if (!pool.owner) pool.owner = kind_.make(settings);
  pool.real = pool.owner.get();
  pool.shadow.emplace(kind_, settings);
  pool.capacity = pool.real->capacity();
}

void Model::tear_down(Pair& pool, const std::function<void()>& real_call) {
  for (std::size_t i = held_.size(); i-- != 0;) {
    if (held_[i].pool == &pool) end_lease_at(i);
  }
  list(pool, " is destroyed");
  Call call{pool, Verb::teardown, Site::unknown()};
  perform(call, real_call);
  for (Object* object : pool.shadow->history) {
    if (object->state != State::gone) expect_destructed(call, *object);
  }
}

void Model::replace(Pair& pool) {
  if (depth_ != 0) return;
  const bool assigning = flag();
  const Settings settings = choose_settings(pool);
  tear_down(pool, [&] { assigning ? pool.real->assign(settings) : pool.owner.reset(); });
  open(pool, settings);
}

void Model::move(Pair& pool) {
  if (inside(pool, [](const Call&) { return true; })) return;
  const Bits handle = choose_handle(pool);
  list(pool, " is moved away and back");
  pool.real->move_away([&] {
    require(pool.real->size() == 0 && !pool.real->contains(handle), "a moved-from pool is empty");
  });
}

void Model::lease(Pair& pool) {
  const Bits handle = choose_handle(pool);
  const std::uint64_t bits = input_.up_to(255);
  auto access = static_cast<Access>(bits % 3);
  Call call = begin(pool, Verb::lease, "lease");
  Object* object = pool.shadow->live(handle);
  if (kDebug && object == nullptr && destructors_ != 0)
    access = std::max(access, Access::try_lease);
  if (object == nullptr && access == Access::lease) {
    call.handler_throws = true;
    call.due.push_back(*pool.shadow->misuse(handle, true));
  }
  // With debug off a pool cannot see a lease, so holding one could only be the model's own fault.
  // One that outlasted a destructor would stop a teardown, or a create() that has to grow again.
  const bool holds = kDebug && (bits & 8) == 0 && !inside(pool, Verb::teardown) &&
                     !inside(pool, Running::growth_destructor);

  constexpr const char* names[] = {"lease", "try_lease", "peek"};
  list(pool, ".%s(%s)%s", names[static_cast<int>(access)], spell(handle).c_str(),
       holds && object != nullptr ? ", which stays open" : "");
  Lease<const Payload> lease;
  const auto real_call = [&] {
    lease = pool.real->lease(access, (bits & 4) != 0, handle, call.site);
  };
  if (!kDebug && !call.due.empty()) return expect_stop(*pool.shadow, call.due[0].kind, real_call);
  perform(call, real_call);
  require(pool.real->contains(handle) == (object != nullptr), "contains() knows the live handles");
  require(static_cast<bool>(lease) == (object != nullptr), "only a live handle can be leased");
  if (object == nullptr) return;
  check_object(pool, *object, lease.get());
  const_cast<Payload&>(*lease).value = ++object->value;
  if (!holds) return;
  object->leases.push_back(call.site);
  held_.push_back({std::move(lease), &pool, object, call.site});
}

void Model::end_lease(Pair& /*pool*/) {
  if (!held_.empty()) end_lease_at(input_.up_to(255) % held_.size());
}

void Model::end_lease_at(std::size_t position) {
  Held& held = held_[position];
  list(*held.pool, ": a lease of %s ends", spell(held.object->handle).c_str());
  require(held.lease->value == held.object->value, "a lease stays good until it ends");
  std::vector<Site>& leases = held.object->leases;
  leases.erase(std::ranges::find(leases, held.site.line(), &Site::line));
  if (position % 2 == 0) held.lease.reset();  // or else the assignment below ends it
  held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(position));
}

void Model::get(Pair& pool) {
  if (kind_.grows) return;
  const Bits handle = choose_handle(pool);
  list(pool, ".get(%s)", spell(handle).c_str());
  const Payload* found = pool.real->get(flag(), handle);
  Object* object = pool.shadow->live(handle);
  require((found != nullptr) == (object != nullptr), "get() finds only live objects");
  if (object == nullptr) return;
  object->handed_out = true;
  check_object(pool, *object, found);
}

void Model::each(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const std::uint64_t bits = input_.up_to(255);
  std::optional<SlotRange> range;
  if ((bits & 1) != 0) range = SlotRange{input_.up_to(255), input_.up_to(255)};
  const auto [first, last] = range.value_or(SlotRange{0, SIZE_MAX});
  const std::vector<Object*> at_start = shadow.those(State::live);
  auto passed = at_start.begin();
  std::uint64_t next = first;
  const auto reach = [&](std::uint64_t index) {
    for (; passed != at_start.end() && shadow.index_of((*passed)->handle) < index; ++passed) {
      require(shadow.index_of((*passed)->handle) < next || (*passed)->state != State::live,
              "each() visits every live object");
    }
    next = index + 1;
  };

  range ? list(pool, ".each(%zu, %zu)", range->first, range->last) : list(pool, ".each()");
  const Site opened = site("each");
  std::uint64_t visits_left = bits >> 4 != 0 ? bits >> 4 : UINT64_MAX;
  shadow.loops.push_back({opened, nullptr});
  ++depth_;
  pool.real->each(
      (bits & 2) != 0, range, opened, [&, last = last](Bits handle, const Payload& found) {
        const Object* object = shadow.loops.back().visiting = shadow.live(handle);
        const std::uint64_t index = shadow.index_of(handle);
        require(object != nullptr, "each() visits only live objects");
        require(index >= next && index < last, "each() goes through its range in slot order");
        reach(index);
        check_object(pool, *object, &found);
        if ((bits & 12) != 0) list(pool, ": the loop is at %s", spell(handle).c_str());
        for (std::uint64_t steps = bits >> 2 & 3; steps != 0 && may_nest(); --steps) step();
        return --visits_left != 0;
      });
  --depth_;
  shadow.loops.pop_back();
  if (visits_left != 0) reach(last);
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
  Object* object = pool.shadow->live(handle);
  if (object != nullptr && remark == Remark::keep) object->kept = true;
}

void Model::starve(Pair& /*pool*/) {
  refusal_in_ = 1 + static_cast<unsigned>(input_.up_to(2));
  refusal_throws_ = flag();
}

void Model::write_after_destroy(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const Object* object = shadow.issued(choose_handle(pool));
  if (!kDebug || object == nullptr || inside(pool, [](const Call&) { return true; })) return;
  Slot& slot = shadow.slot_of(*object);
  if (slot.owner != nullptr || slot.address == nullptr) return;
  const std::size_t offset = input_.up_to(255) % kind_.object_size;
  list(pool, ": byte %zu of dead object %s is written to", offset, spell(object->handle).c_str());
  scribble(&slot.address->value + offset);
  slot.scribbled = true;
}

}  // namespace tenure::model
