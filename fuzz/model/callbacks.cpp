// Whatever a pool calls, it calls on behalf of the innermost call, which must have a reason for it.
#include <algorithm>
#include <set>

#include "model/model.hpp"

namespace tenure::model {
namespace {

constexpr std::size_t kLargestBlock = 1 << 17;

bool names(std::string_view message, const Site& place) {
  const std::string text = std::string(" ") + place.file() + ":" + std::to_string(place.line());
  return place.line() == 0 || message.find(text) != std::string_view::npos;
}

std::size_t distinct_places(const Fault& fault) {
  std::set<std::pair<std::string_view, unsigned>> places;
  for (const Site& place : fault.places) places.emplace(place.file(), place.line());
  return places.size();
}

bool is_spared_by(const Call& call, const Object* object) {
  if (object == nullptr || object->leases.empty()) return false;
  if (call.verb == Verb::flush) {
    return object->state == State::waiting && object->fence <= call.completed;
  }
  if (call.verb == Verb::collect) return object->is_pending();
  return call.verb == Verb::clear && object->state == State::live;
}

}  // namespace

void Model::throw_through(Call& call, const char* who) const {
  list(call.pool, ": %s throws", who);
  call.throwing = true;
  throw Thrown{};
}

void Model::constructing(std::size_t id) {
  if (copies_) return void(++*copies_);
  require(!calls_.empty() && calls_.back()->builds() && calls_.back()->target == &objects_.at(id),
          "only create() constructs an object");
  constructing(*calls_.back(), objects_[id]);
}

void Model::constructing(Call& call, Object& object) {
  Shadow& shadow = *call.pool.shadow;
  require(!kDebug || call.due.empty(), "a violation is raised before anything changes");
  require(has_room(call), "nothing is created where there is no room");
  if (call.verb == Verb::create_at) {
    call.owners_before = shadow.owners(shadow.index_of(call.handle));
    shadow.give_slot(object, call.handle, true);
  }
  shadow.enter(object, State::constructing);
  if (!call.builds()) return;
  nest(call, Running::constructor, object.temper.constructor_calls);
  if (object.temper.constructor_throws) throw_through(call, "the constructor");
}

void Model::relocating(std::size_t id) {
  if (copies_) return void(++*copies_);
  require(!calls_.empty() && kind_.moves, "only a change moves an object");
  Call& call = *calls_.back();
  Object& object = objects_.at(id);
  const bool fills_hole = kind_.packed && (call.departed != nullptr || call.throwing);
  require(fills_hole || call.may_replace_array(), "only growth or a hole moves an object");
  require(object.state == State::live || object.state == State::waiting, "only whole objects move");
  require(object.leases.empty() && object.spans == 0, "a leased object does not move");
  call.pool.shadow->slot_of(object).address = nullptr;
  if (!fills_hole && std::exchange(object.temper.copy_throws, false)) {
    throw_through(call, "a copy constructor");
  }
  ++call.remnants;
}

void Model::destructing(std::size_t id) {
  if (copies_) return void(--*copies_);
  require(!calls_.empty(), "only a change destructs an object");
  Call& call = *calls_.back();
  Shadow& shadow = *call.pool.shadow;
  Object& object = objects_.at(id);
  const auto run = [&](Running running) {
    if (object.temper.destructor_calls == 0 || call.throwing || call.parallel) return;
    list(call.pool, ": ~object %zu%s", id, running == Running::remnant ? ", left by a move" : "");
    ++destructors_;
    nest(call, running, object.temper.destructor_calls);
    --destructors_;
  };
  require(!kDebug || call.due.empty(), "a violation is raised before anything changes");
  if (call.remnants != 0) {
    --call.remnants;
    return run(Running::remnant);
  }

  finish_departure(call);
  if (call.verb == Verb::collect) notice_collected_leases(call);
  // A sweep has killed all again before it starts, starts over, or turns to what was waiting.
  const bool doomed = object.state == State::doomed;
  if (call.sweeps() &&
      (call.destructed == 0 || object.state == State::live || (call.mid_sweep && !doomed))) {
    kill_all(call);
  }
  call.mid_sweep = object.state == State::doomed;
  require(object.leases.empty(), "a leased object is not destructed");
  require(is_due(call, object), "an object is destructed once, and not before its time");
  // A concurrent pool takes in what destructors request only once it has nothing else to do.
  if (object.state == State::waiting && (!kind_.concurrent || call.destructed == 0)) {
    for (const Object* other : shadow.those(State::waiting)) {
      require(other->fence >= object.fence || other->spared || call.starved,
              "a flush goes in the order of the fences");
    }
  }
  if (object.state == State::live) shadow.kill(object, State::doomed, call.site);
  shadow.enter(object, State::destructing);
  ++call.destructed;
  run(Running::destructor);
  drop_refs_of(object);
  shadow.enter(object, State::husk);
  kind_.packed ? void(call.departed = &object) : shadow.release(object);
  if (object.temper.destructor_throws && !call.sweeps() && !call.parallel) {
    throw_through(call, "the destructor");
  }
}

bool Model::is_due(const Call& call, const Object& object) {
  if (call.defers) return false;
  switch (object.state) {
    case State::live:
      return call.verb == Verb::collect ? object.is_pending()
                                        : call.verb == Verb::destroy && call.target == &object;
    case State::doomed:
      return call.sweeps();
    case State::waiting:
      return call.verb == Verb::teardown ||
             (call.verb == Verb::flush && object.fence <= call.completed);
    default:
      return false;
  }
}

bool Model::refuses(std::size_t bytes) {
  if (copies_) return false;
  require(!calls_.empty(), "only a change allocates");
  Call& call = *calls_.back();
  // Trivial objects would not show how far a flush had got, and a teardown cannot fail. A
  // concurrent pool cannot report on the requests that it has had no memory to take in.
  if ((call.verb == Verb::flush && !kind_.has_hooks) || call.verb == Verb::teardown) return false;
  if (kind_.concurrent && !call.due.empty()) return false;
  const bool due = refusal_in_ != 0 && --refusal_in_ == 0;
  if (!due && bytes <= kLargestBlock) return false;
  call.starved = true;
  if (refusal_throws_ || (!kDebug && !call.only_tries())) throw_through(call, "the allocator");
  list(call.pool, ": the allocator returns null");
  return true;
}

// Those that could not be foreseen, as they depend on what objects and the allocator have done.
std::vector<Fault> Model::possible_faults(const Call& call) {
  const Shadow& shadow = *call.pool.shadow;
  std::vector<Fault> faults;
  const bool insists = call.verb == Verb::create || call.verb == Verb::allocate;
  if (!call.only_tries() && (call.starved || (insists && shadow.full()))) {
    Fault& exhaustion = faults.emplace_back(Fault{ViolationKind::pool_exhausted, {}});
    for (const Object* object : shadow.those(State::live)) {
      if (call.pool.real->contains(object->handle)) exhaustion.places.push_back(object->created);
    }
  }
  for (const auto& [index, slot] : shadow.slots) {
    if (is_spared_by(call, slot.owner)) {
      faults.push_back(Shadow::destroyed_under_lease(*slot.owner));
    }
    if (slot.scribbled && call.builds()) {
      faults.push_back({ViolationKind::write_after_destroy,
                        {slot.last_killed->created, slot.last_killed->killed}});
    }
  }
  return faults;
}

void Model::on_violation(const Violation& violation) {
  const auto check = [&](bool holds, const char* what) {
    if (!holds) std::fputs(violation.message, stderr);
    require(holds, what);
  };
  check(!calls_.empty(), "a question raises no violation");
  Call& call = *calls_.back();
  steps_ += 16;  // its message costs about as much
  list(call.pool, ": %s", to_string(violation.kind));
  check(violation.pool == call.pool_name.value_or(call.pool.shadow->settings.name) &&
            names(violation.message, call.site),
        "a violation names its pool and its call");

  const auto matches = [&](const Fault& fault) {
    return fault.kind == violation.kind &&
           std::ranges::all_of(fault.places,
                               [&](const Site& place) { return names(violation.message, place); });
  };
  // The message that names the most is the least likely to stand for another.
  std::ranges::stable_sort(call.due, std::greater(), distinct_places);
  if (const auto due = std::ranges::find_if(call.due, matches); due != call.due.end()) {
    call.due.erase(due);
  } else {
    check(std::ranges::any_of(possible_faults(call), matches),
          "a violation has a cause, is of the right kind, and names every place that it should");
  }

  if (violation.kind == ViolationKind::destroy_under_lease) {
    ++call.raised_under_lease;
    for (auto& [index, slot] : call.pool.shadow->slots) {
      if (call.verb != Verb::collect && is_spared_by(call, slot.owner)) slot.owner->spared = true;
    }
  }
  if (violation.kind == ViolationKind::pool_exhausted) call.raised_exhaustion = true;
  if (violation.kind == ViolationKind::write_after_destroy) {
    call.raised_scribble = true;
  } else if (call.handler_throws) {
    throw_through(call, "the handler");
  }
}

}  // namespace tenure::model
