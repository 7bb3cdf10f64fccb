#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {
namespace {

// create_at() takes memory for all slots up to its own, unless that is out of all reason.
constexpr std::uint64_t kFarthestCheapClaim = 300;
constexpr std::uint64_t kNearestRefusedClaim = 1 << 25;

Verb trying_form(Verb verb) {
  if (verb == Verb::create) return Verb::try_create;
  return verb == Verb::allocate ? Verb::try_allocate : verb;
}

}  // namespace

void Model::create(Pair& pool) { make(pool, flag() ? Verb::try_create : Verb::create, 0); }

void Model::allocate(Pair& pool) { make(pool, flag() ? Verb::try_allocate : Verb::allocate, 0); }

void Model::construct(Pair& pool) {
  const std::vector<Object*> promised = pool.shadow->those(State::allocated);
  const std::uint64_t choice = input_.up_to(255);
  make(pool, Verb::construct,
       choice >= 192 || promised.empty() ? choose_handle(pool)
                                         : promised[choice % promised.size()]->handle);
}

void Model::create_at(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  if (shadow.first_generation == 0) {
    const Seed seed = shadow.settings.options.seed;
    if (!seed.given) return;
    const auto origin = kind_.make({shadow.settings.name, 1, {.seed = seed}});
    shadow.first_generation = shadow.generation_of(
        origin->make(Verb::allocate, 0, {*this, 0, {}}, site("origin")).handle);
  }
  // A slot's next owner, the one after that, its last, or any handle.
  const std::uint64_t choice = input_.up_to(3);
  Bits handle = choose_handle(pool);
  if (choice != 3) {
    const std::uint64_t index = flag() ? input_.up_to(255) : shadow.index_of(handle);
    const std::uint64_t rank =
        choice == 2 ? shadow.generations() - 1 : shadow.owners(index) + choice;
    handle = shadow.handle_of(index, rank) & kind_.all_bits;
  }
  const std::uint64_t index = shadow.index_of(handle);
  if (index > kFarthestCheapClaim && index < std::min(shadow.slot_limit(), kNearestRefusedClaim)) {
    return;
  }
  // The shadow does not know the slot of a running create(). A sweep knows the objects that it has
  // killed by their turn in their slot.
  if (shadow.those(State::constructing).size() != shadow.count(State::constructing)) return;
  if (is_sweeping(pool) && handle != shadow.handle_of(index, shadow.owners(index))) return;
  shadow.mirrors = true;
  make(pool, Verb::create_at, handle);
}

void Model::make(Pair& pool, Verb verb, Bits handle) {
  Shadow& shadow = *pool.shadow;
  // With debug off, filling the pool from under a create() that is growing it would stop that one.
  if (!kDebug && verb != Verb::construct && inside(pool, Running::remnant)) return;
  // There is no way out of a stop that comes after growth, or under a lock.
  if (!kDebug && shadow.full() && (kind_.concurrent || (shadow.trimmed && !shadow.at_max_size()))) {
    verb = trying_form(verb);
  }
  Call call = begin(pool, verb, "create");
  call.handle = handle;
  if (verb != Verb::construct && !may_try_to_grow(call, must_move(call))) return;

  call.target = verb == Verb::construct ? shadow.in(State::allocated, handle) : nullptr;
  if (call.target == nullptr) {
    call.target = &objects_.emplace_back();
    call.target->id = objects_.size() - 1;
    call.target->created = call.site;
  }
  Object& object = *call.target;
  object.value = static_cast<std::uint8_t>(steps_ * 37 % 64);
  if (call.builds()) object.temper = choose_temper();
  // Only a creation that runs straight through shows which slot it took.
  if (std::ranges::any_of(shadow.slots, [](const auto& slot) { return slot.second.scribbled; })) {
    object.temper.constructor_calls = 0;
    object.temper.constructor_throws = false;
  }

  constexpr const char* names[] = {"construct", "create",   "try_create",
                                   "create_at", "allocate", "try_allocate"};
  list(pool, ".%s(%s%sobject %zu)", names[static_cast<int>(verb)],
       handle != 0 ? spell(handle).c_str() : "", handle != 0 ? ", " : "", object.id);
  Made made;
  const auto real_call = [&] {
    made = pool.real->make(verb, handle, {*this, object.id, {object.value}}, call.site);
  };
  const bool insists = verb == Verb::create || verb == Verb::allocate;
  if (!kDebug && insists && shadow.full()) {
    return expect_stop(call, ViolationKind::pool_exhausted, real_call);
  }
  const bool returned = perform(call, real_call);
  if (made.handle != 0) return born(call, std::move(made));
  require(!returned || object.state == State::unborn, "a new object's handle is not null");
  require(!returned || !has_room(call) || call.starved, "a pool with room creates");
  require(!returned || !insists || call.raised_exhaustion, "create() reports a full pool");
  if (!object.promised && object.handle != 0) shadow.take_slot_back(object, call.owners_before);
  shadow.enter(object, object.promised ? State::allocated : State::gone);
}

// It may say so of a call that turns out to find room.
bool Model::must_move(const Call& call) const {
  const Shadow& shadow = *call.pool.shadow;
  const std::size_t capacity = call.pool.capacity;
  const bool crowded = shadow.slots_taken() >= capacity && capacity < shadow.slot_limit();
  if (call.verb != Verb::create_at) return crowded && !shadow.at_max_size();
  return has_room(call) && (shadow.index_of(call.handle) >= capacity || (kind_.packed && crowded));
}

bool Model::has_room(const Call& call) {
  const Shadow& shadow = *call.pool.shadow;
  if (call.verb == Verb::construct) return call.target->state == State::allocated;
  if (call.verb != Verb::create_at) return !shadow.full();
  return shadow.may_claim(call.handle) && shadow.index_of(call.handle) < kNearestRefusedClaim &&
         !shadow.at_max_size();
}

void Model::born(Call& call, Made made) {
  Shadow& shadow = *call.pool.shadow;
  Object& object = *call.target;
  list(call.pool, ": object %zu is %s", object.id, spell(made.handle).c_str());
  if (!kind_.has_hooks || !call.builds()) constructing(call, object);
  require(object.state == State::constructing, "create() runs a constructor");
  if (object.handle == 0) {
    shadow.give_slot(object, made.handle, false);
    check_issue(shadow, made.handle);
  }
  require(object.handle == made.handle, "an object gets the handle that was asked for");
  if (!object.promised) shadow.history.push_back(&object);
  if (!call.builds()) {
    object.promised = true;
    return shadow.enter(object, State::allocated);
  }

  shadow.enter(object, State::live);
  require(std::exchange(shadow.slot_of(object).scribbled, false) == call.raised_scribble,
          "a write to a dead slot is reported when the slot is used again");
  // A Ref that is not kept leaves its object pending.
  if (kind_.counted && steps_ % 3 != 0) add_ref(call.pool, object, std::move(made.ref));
  check_peek(call.pool, object);
}

void Model::check_issue(const Shadow& shadow, Bits handle) {
  if (const Seed seed = shadow.settings.options.seed; seed.given) {
    require(
        first_generations_.try_emplace({shadow.settings.name, seed.value}, shadow.first_generation)
                .first->second == shadow.first_generation,
        "pools with one name and seed start alike");
  } else if (kind_.generation_bits == 32 && !shadow.mirrors) {
    require(unseeded_handles_.insert(handle).second, "no pool issues another's handle");
  }
}

}  // namespace tenure::model
