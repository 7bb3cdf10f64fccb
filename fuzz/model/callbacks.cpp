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
  return call.verb == Verb::flush
             ? object->state == State::waiting && object->fence <= call.completed
             : call.verb == Verb::clear && object->state == State::live;
}

}  // namespace

using Running = Call::Running;

void Model::throw_through(Call& call, const char* who) const {
  list(call.pool, ": %s throws", who);
  call.throwing = true;
  throw Thrown{};
}

void Model::constructing(std::size_t id) {
  require(!calls_.empty() && calls_.back()->target == &objects_.at(id),
          "only create() constructs an object");
  constructing(*calls_.back(), objects_[id]);
}

void Model::constructing(Call& call, Object& object) {
  require(!kDebug || call.due.empty(), "a violation is raised before anything changes");
  require(!call.pool.shadow->full(), "a full pool creates nothing");
  call.pool.shadow->enter(object, State::constructing);
  nest(call, Running::constructor, object.temper.constructor_calls);
  if (object.temper.constructor_throws) throw_through(call, "the constructor");
}

void Model::relocating(std::size_t id) {
  require(!calls_.empty() && calls_.back()->may_grow(), "only growth moves an object");
  Call& call = *calls_.back();
  Object& object = objects_.at(id);
  require(object.state == State::live || object.state == State::waiting,
          "growth moves only whole objects");
  if (std::exchange(object.temper.copy_throws, false)) throw_through(call, "a copy constructor");
  ++call.spare_copies;
}

void Model::destructing(std::size_t id) {
  require(!calls_.empty(), "only a change destructs an object");
  Call& call = *calls_.back();
  Shadow& shadow = *call.pool.shadow;
  Object& object = objects_.at(id);
  const auto run = [&](Running running) {
    if (object.temper.destructor_calls == 0 || call.throwing) return;
    list(call.pool, ": ~object %zu%s", id, call.may_grow() ? ", left behind by growth" : "");
    ++destructors_;
    nest(call, running, object.temper.destructor_calls);
    --destructors_;
  };
  require(!kDebug || call.due.empty(), "a violation is raised before anything changes");
  if (call.may_grow()) {
    require(call.spare_copies-- != 0, "growth destructs no more than it has made");
    return run(Running::growth_destructor);
  }

  if (call.sweeps() && (call.destructed == 0 || object.state == State::live)) kill_all(call);
  require(object.leases.empty(), "a leased object is not destructed");
  require(object.state == State::live ? call.verb == Verb::destroy && call.target == &object
          : object.state == State::doomed
              ? call.sweeps()
              : object.state == State::waiting &&
                    (call.verb == Verb::teardown ||
                     (call.verb == Verb::flush && object.fence <= call.completed)),
          "an object is destructed once, and not before its time");
  if (object.state == State::live) shadow.kill(object, State::doomed, call.site);
  shadow.enter(object, State::destructing);
  ++call.destructed;
  run(Running::destructor);
  shadow.vacate(object);
  if (object.temper.destructor_throws && !call.sweeps()) throw_through(call, "the destructor");
}

bool Model::refuses(std::size_t bytes) {
  require(!calls_.empty(), "only a change allocates");
  Call& call = *calls_.back();
  // Trivial objects would not show how far a flush had got.
  if (call.verb == Verb::flush && !kind_.has_hooks) return false;
  const bool due = refusal_in_ != 0 && --refusal_in_ == 0;
  if (!due && bytes <= kLargestBlock) return false;
  call.starved = true;
  if (refusal_throws_ || (!kDebug && call.verb != Verb::try_create)) {
    throw_through(call, "the allocator");
  }
  list(call.pool, ": the allocator returns null");
  return true;
}

// Those that could not be foreseen, as they depend on what objects and the allocator have done.
std::vector<Fault> Model::possible_faults(const Call& call) {
  const Shadow& shadow = *call.pool.shadow;
  std::vector<Fault> faults;
  if (call.verb != Verb::try_create &&
      (call.starved || (call.verb == Verb::create && shadow.full()))) {
    faults.push_back(shadow.exhaustion());
  }
  for (const auto& [index, slot] : shadow.slots) {
    if (is_spared_by(call, slot.owner))
      faults.push_back(Shadow::destroyed_under_lease(*slot.owner));
    if (slot.scribbled && call.may_grow()) {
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
  check(violation.pool == call.pool.shadow->settings.name && names(violation.message, call.site),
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

  for (auto& [index, slot] : call.pool.shadow->slots) {
    if (violation.kind != ViolationKind::destroy_under_lease) break;
    if (is_spared_by(call, slot.owner)) slot.owner->spared = true;
  }
  if (violation.kind == ViolationKind::pool_exhausted) call.raised_exhaustion = true;
  if (violation.kind == ViolationKind::write_after_destroy) {
    call.raised_scribble = true;
  } else if (call.handler_throws) {
    throw_through(call, "the handler");
  }
}

}  // namespace tenure::model
