#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {
namespace {

using Tally = std::map<std::pair<std::string, unsigned>, std::size_t>;  // by pool and line

void add(Tally& tally, const Census& census) {
  for (const SiteCount& site : census) tally[{site.pool, site.line}] += site.live;
}

bool is_held_open(const Object& object) {
  return !object.leases.empty() || object.spans != 0 || object.handed_out ||
         object.state == State::constructing || object.state == State::destructing;
}

}  // namespace

void Model::audit(Pair& pool) {
  list(pool, " is audited");
  const Shadow& shadow = *pool.shadow;
  std::vector<Bits> live;
  for (const Object* object : shadow.those(State::live)) {
    live.push_back(object->handle);
    check_peek(pool, *object);
  }
  require(pool.real->handles() == live, "handles() lists the live objects in slot order");
  for (const Object* object : shadow.history) {
    const HandleState state = object->state == State::live  ? HandleState::live
                              : object->state < State::live ? HandleState::allocated
                                                            : HandleState::dead;
    require(pool.real->state(object->handle) == state &&
                pool.real->contains(object->handle) == (state == HandleState::live),
            "a dead handle never comes back");
  }
  if (kind_.packed) layout(pool);
  check_counts(pool);
  check_refs();
  if (kDebug && &pool == pools_.data()) check_tracker();
}

void Model::check_counts(Pair& pool) const {
  const Shadow& shadow = *pool.shadow;
  const Stats stats = pool.real->stats();
  const std::size_t live = kind_.concurrent ? shadow.slots_owned() : shadow.count(State::live);
  require(pool.real->size() == live && stats.live == live, "size() counts the live objects");
  require(kind_.concurrent ? stats.peak >= live : stats.peak == shadow.peak,
          "the peak is the most that were live at once");
  // A slot that has waited for Refs is freed only once it is needed.
  require(kind_.counted ? stats.retired <= shadow.retired : stats.retired == shadow.retired,
          "a slot retires after its last generation");
  require(stats.waiting == shadow.count(State::waiting) || inside(pool, Verb::flush) ||
              (kind_.concurrent && is_busy(pool)),
          "stats() counts the waiting objects");
  require(pool.real->capacity() + (shadow.trimmed || kind_.packed ? shadow.retired : 0) >=
              shadow.slots_taken(),
          "capacity() covers the slots in use");
  if (!kind_.counted) return;
  require(std::cmp_equal(stats.pending,
                         std::ranges::count_if(shadow.those(State::live), &Object::is_pending)) &&
              stats.collections == shadow.collections,
          "stats() counts the pending objects and the collections");
}

void Model::check_refs() const {
  const auto named = [](const HeldRef& ref) {
    return ref.object != nullptr && ref.object->state == State::live ? ref.object : nullptr;
  };
  for (const HeldRef& ref : refs_) {
    require(ref.real->handle() == (named(ref) != nullptr ? ref.object->handle : 0),
            "a Ref is empty once its object is dead, and only then");
    require(ref.real->equals(*refs_[0].real) == (named(ref) == named(refs_[0])),
            "Refs are equal if they name one object, or none");
  }
}

void Model::check_tracker() const {
  Tally live;
  Tally not_kept;
  for (const Pair& pool : pools_) {
    const Settings& settings = pool.shadow->settings;
    for (const Object* object : pool.shadow->history) {
      if (!object->is_tracked()) continue;
      ++live[{settings.name, object->created.line()}];
      if (object->kept || settings.options.resident) continue;
      ++not_kept[{settings.name, object->created.line()}];
    }
  }
  Tally counted;
  for (const PoolCensus& pool : census()) {
    add(counted, pool.sites);
    const Shadow& shadow = *pools_[pool.name[0] == 'a' ? 0 : 1].shadow;
    require(std::cmp_equal(pool.live, std::ranges::count_if(shadow.history, &Object::is_tracked)),
            "the tracker counts a pool's live objects");
  }
  require(counted == live, "the tracker counts live objects by site");
  Tally survivors;
  add(survivors, scope_.survivors());
  require(survivors == not_kept, "a scope's survivors are the live objects that are not kept");
}

void Model::check_object(Pair& pool, const Object& object, const Payload* found) const {
  require(found != nullptr && found->value == object.value, "a handle leads to its own object");
  require(reinterpret_cast<std::uintptr_t>(found) % kind_.object_alignment == 0,
          "an object is aligned");
  const Payload* known = std::exchange(pool.shadow->slot_of(object).address, found);
  require(known == nullptr || known == found, "only growth moves an object");
  if (!kDebug || !has_address_sanitizer()) return;
  require(!has_poison(found, kind_.object_size), "all of a leased object is addressable");
  require(kind_.packed || is_poisoned(&found->value + kind_.object_size),
          "the byte after an object is poisoned");
}

void Model::check_peek(Pair& pool, const Object& object) const {
  const std::unique_ptr<Loan> loan =
      pool.real->lease(Access::peek, true, object.handle, site("peek"));
  check_object(pool, object, loan != nullptr ? loan->object() : nullptr);
}

void Model::check_poison(Pair& pool) const {
  if (!kDebug || !has_address_sanitizer()) return;
  const Shadow& shadow = *pool.shadow;
  // In a packed pool an object may be open for the sake of its place, or of a neighbour's.
  const bool may_be_open =
      kind_.packed && (is_busy(pool) || !shadow.loops.empty() || !shadow.spans.empty() ||
                       (kind_.shares_poison && !shadow.open_leases().empty()));
  for (const auto& [index, slot] : shadow.slots) {
    const Object* owner = slot.owner && slot.owner->state != State::husk ? slot.owner : nullptr;
    bool open = owner != nullptr && is_held_open(*owner);
    // A constructor's slot may not be known yet, and a loop may go on holding a slot for its next
    // owner.
    bool known = slot.address != nullptr &&
                 (owner != nullptr || (!kind_.packed && shadow.count(State::constructing) == 0));
    for (const Loop& loop : shadow.loops) {
      if (loop.visiting == nullptr || shadow.index_of(loop.visiting->handle) != index) continue;
      open = open || loop.visiting == owner;
      known = known && (loop.visiting == owner || owner == nullptr);
    }
    require(!known || (!open && may_be_open) ||
                (is_poisoned(slot.address) != open &&
                 is_poisoned(&slot.address->value + kind_.object_size - 1) != open),
            "an object is addressable while it is leased, visited or handed out, and only then");
  }
}

void Model::notice_growth(Pair& pool) {
  if (pool.capacity == pool.real->capacity()) return;
  pool.capacity = pool.real->capacity();
  if (pool.shadow->kind->moves) pool.shadow->forget_addresses();
}

}  // namespace tenure::model
