#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {

void Model::destroy(Pair& pool) {
  const Bits handle = choose_handle(pool);
  const bool later = input_.up_to(2) == 2 || kind_.concurrent;
  const Fence fence = later ? choose_fence() : std::nullopt;
  Call call = begin(pool, later ? Verb::destroy_later : Verb::destroy, "destroy");
  if (!foresee_destroy(call, handle)) return;

  list(pool, ".destroy%s(%s%s%s)", later ? "_later" : "", spell(handle).c_str(), fence ? ", " : "",
       fence ? std::to_string(*fence).c_str() : "");
  bool destroyed = false;
  const bool returned = perform(call, [&] {
    destroyed = later ? pool.real->destroy_later(handle, fence, call.site)
                      : pool.real->destroy(handle, call.site);
  });
  if (!returned) return;
  require(destroyed == (call.target != nullptr && !call.starved),
          "destroy() says whether it destroyed");
  conclude_destroy(call, fence.value_or(0));
  // A lease seldom stays open until a flush that comes by chance.
  if (call.target != nullptr && !call.target->leases.empty() && steps_ % 2 == 0) flush(pool);
}

// This and the next are false if the call must be left out.
bool Model::foresee_destroy(Call& call, Bits handle) const {
  const Shadow& shadow = *call.pool.shadow;
  call.defers = false;
  call.target = shadow.in(State::allocated, handle);
  if (call.target != nullptr) return true;
  call.target = shadow.live(handle);
  if (handle == 0) {
    call.due.clear();
  } else if (call.target == nullptr) {
    if (const auto fault = misuse(call.pool, handle, false)) call.due.push_back(*fault);
  } else if (call.verb == Verb::destroy_later) {
    call.defers = true;
  } else if (!call.target->leases.empty()) {
    call.due.push_back(Shadow::destroyed_under_lease(*call.target));
    call.defers = true;
  } else {
    return foresee_packing(call, call.target);
  }
  return true;
}

// For a call that would fill holes. One that finds a dying object leased reports only that.
bool Model::foresee_packing(Call& call, const Object* dying) const {
  if (!kind_.packed) return true;
  std::vector<Site> leases = call.pool.shadow->open_leases(dying);
  call.defers = is_busy(call.pool) || !leases.empty();
  if (call.defers && call.due.empty()) {
    call.due.push_back({ViolationKind::relocation_under_lease, std::move(leases)});
  }
  return kDebug || !call.defers || is_busy(call.pool);
}

// Only the pool knows which handle a running create() will return.
std::optional<Fault> Model::misuse(const Pair& pool, Bits handle, bool leasing) const {
  const Shadow& shadow = *pool.shadow;
  const std::uint64_t index = shadow.index_of(handle);
  if (inside(pool, Running::constructor) && shadow.issued(handle) == nullptr &&
      (shadow.first_generation == 0 || handle == shadow.handle_of(index, shadow.owners(index))) &&
      pool.real->state(handle) == HandleState::allocated) {
    return Fault{ViolationKind::unconstructed_handle, {}};
  }
  return shadow.misuse(handle, leasing);
}

void Model::conclude_destroy(Call& call, std::uint64_t fence) {
  if (call.target == nullptr || call.starved) return;
  Shadow& shadow = *call.pool.shadow;
  Object& object = *call.target;
  if (call.defers) return shadow.kill(object, State::waiting, call.site, fence);
  if (object.state == State::allocated) {
    shadow.kill(object, State::husk, call.site);
    return shadow.release(object);
  }
  if (!shadow.kind->has_hooks) shadow.kill(object, State::destructing, call.site);
  expect_destructed(call, object);
}

// It is a loop that destroys, and its test is where the model gets a turn.
void Model::erase_if(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const std::uint64_t verdicts = input_.up_to(255);
  Call call = begin(pool, Verb::destroy, "erase_if");
  foresee_relocation(call);
  if (!kDebug && !shadow.loops.empty()) return;
  const std::vector<Object*> at_start = shadow.those(State::live);
  std::set<const Object*> tested;
  std::size_t erased = 0;
  const auto conclude = [&] {
    require(!kDebug || call.due.empty(), "misuse raises its violation");
    finish_departure(call);
    conclude_destroy(call, 0);
    if (call.target != nullptr && !call.starved) ++erased;
    call.target = nullptr;
    call.starved = false;
  };
  const auto doomed = [&](const Payload& found) {
    conclude();
    const std::vector<Sight> sights = layout(pool);
    const auto sight = std::ranges::find(sights, &found, &Sight::object);
    const Object* object = sight != sights.end() ? shadow.live(sight->handle) : nullptr;
    require(object != nullptr && tested.insert(object).second, "erase_if() tests an object once");
    shadow.loops.back().visiting = object;
    if ((verdicts >> object->id % 8 & 1) == 0) return false;
    list(pool, ": %s is doomed", spell(object->handle).c_str());
    foresee_change(call);
    return foresee_destroy(call, object->handle);
  };

  list(pool, ".erase_if()");
  std::size_t count = 0;
  shadow.loops.push_back({call.site, nullptr});
  const bool returned = perform(call, [&] { count = pool.real->erase_if(doomed, call.site); });
  shadow.loops.pop_back();
  if (!returned) return;
  conclude();
  require(count == erased, "erase_if() counts what it destroyed");
  for (const Object* object : at_start) {
    require(object->state != State::live || tested.contains(object),
            "erase_if() tests every live object");
  }
}

void Model::flush(Pair& pool) {
  const Fence completed = choose_fence();
  if (kind_.concurrent && inside(pool, Running::constructor)) return;  // that is no sync point
  Call call = begin(pool, Verb::flush, "flush");
  call.completed = completed.value_or(UINT64_MAX);
  std::vector<Object*> due = pool.shadow->those(State::waiting);
  std::erase_if(due, [&](const Object* object) { return object->fence > call.completed; });
  for (const Object* object : due) {
    if (object->leases.empty() || object->spared) continue;
    call.due.push_back(Shadow::destroyed_under_lease(*object));
  }
  if (!foresee_packing(call, nullptr)) return;

  list(pool, ".flush(%s)", completed ? std::to_string(*completed).c_str() : "");
  std::size_t count = 0;
  if (perform(call, [&] { count = pool.real->flush(completed, call.site); })) {
    for (Object* object : due) {
      if (!object->spared && !call.starved && !call.defers) expect_destructed(call, *object);
    }
    require(count == call.destructed, "flush() counts what it destructed");
  }
  finish_sweep(pool);
}

void Model::clear(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  if (kind_.concurrent && inside(pool, Running::constructor)) return;  // that is no sync point
  Call call = begin(pool, Verb::clear, "clear");
  for (const Object* object : shadow.those(State::live)) {
    if (!object->leases.empty()) call.due.push_back(Shadow::destroyed_under_lease(*object));
  }
  if (!foresee_packing(call, nullptr)) return;
  list(pool, ".clear()");
  const bool returned = perform(call, [&] { pool.real->clear(call.site); });
  if (call.starved) {  // part of the way through putting objects off
    for (Object* object : shadow.those(State::live)) {
      if (pool.real->contains(object->handle)) continue;
      require(call.defers || !object->leases.empty(), "clear() puts off only what it must");
      shadow.kill(*object, State::waiting, call.site);
      object->swept = true;
    }
  } else if (returned) {
    kill_all(call);
    for (Object* object : shadow.those(State::doomed)) {
      if (!call.defers) expect_destructed(call, *object);
    }
  }
  finish_sweep(pool);
}

void Model::kill_all(Call& call) {
  Shadow& shadow = *call.pool.shadow;
  for (Object* object : shadow.those(State::live)) {
    require(object->leases.empty() || object->spared, "clear() reports a leased object");
    const bool waits = call.defers || !object->leases.empty();
    shadow.kill(*object, waits ? State::waiting : State::doomed, call.site);
    object->swept = true;
  }
  for (Object* object : shadow.those(State::allocated)) {
    shadow.kill(*object, State::husk, call.site);
    shadow.release(*object);
    object->swept = true;
  }
}

void Model::finish_sweep(Pair& pool) const {
  const bool sweeping = is_sweeping(pool);
  for (Object* object : pool.shadow->history) {
    object->swept = object->swept && sweeping;
    object->spared = object->spared && (sweeping || inside(pool, Verb::flush));
  }
}

void Model::finish_departure(Call& call) {
  if (call.departed != nullptr) call.pool.shadow->release(*std::exchange(call.departed, nullptr));
}

void Model::expect_destructed(Call& call, Object& object) {
  Shadow& shadow = *call.pool.shadow;
  if (!shadow.kind->has_hooks) {
    shadow.vacate(object);
    if (shadow.kind->packed) shadow.forget_addresses();
    ++call.destructed;
  }
  require(object.state >= State::husk, "an object is destructed when its time has come");
}

}  // namespace tenure::model
