#include "model/model.hpp"

namespace tenure::model {
namespace {

using Tally = std::map<std::pair<std::string, unsigned>, std::size_t>;  // by pool and line

void add(Tally& tally, const Census& census) {
  for (const SiteCount& site : census) tally[{site.pool, site.line}] += site.live;
}

}  // namespace

void Model::audit(Pair& pool) {
  list(pool, " is audited");
  const Shadow& shadow = *pool.shadow;
  std::vector<Bits> live;
  for (const Object* object : shadow.those(State::live)) {
    live.push_back(object->handle);
    check_object(pool, *object,
                 pool.real->lease(Access::peek, true, object->handle, site("audit")).get());
  }
  require(pool.real->handles() == live, "handles() lists the live objects in slot order");
  for (const Object* object : shadow.history) {
    require(pool.real->contains(object->handle) == (object->state == State::live),
            "a dead handle never comes back");
  }
  if (kDebug && &pool == pools_.data()) check_tracker();
}

void Model::check_counts(Pair& pool) const {
  const Shadow& shadow = *pool.shadow;
  const PoolStats stats = pool.real->stats();
  require(pool.real->size() == shadow.count(State::live) && stats.live == pool.real->size(),
          "size() counts the live objects");
  require(stats.peak == shadow.peak, "the peak is the most that were live at once");
  require(stats.retired == shadow.retired, "a slot retires after its last generation");
  require(stats.waiting == shadow.count(State::waiting) || inside(pool, Verb::flush),
          "stats() counts the waiting objects");
  require(pool.real->capacity() >= shadow.slots_taken(), "capacity() covers the slots in use");
}

void Model::check_tracker() const {
  Tally live;
  Tally not_kept;
  for (const Pair& pool : pools_) {
    const Settings& settings = pool.shadow->settings;
    for (const Object* object : pool.shadow->those(State::live)) {
      ++live[{settings.name, object->created.line()}];
      if (object->kept || settings.options.resident) continue;
      ++not_kept[{settings.name, object->created.line()}];
    }
  }
  Tally counted;
  for (const PoolCensus& pool : census()) {
    add(counted, pool.sites);
    const Shadow& shadow = *pools_[pool.name[0] == 'a' ? 0 : 1].shadow;
    require(pool.live == shadow.count(State::live), "the tracker counts a pool's live objects");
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
  require(is_poisoned(&found->value + kind_.object_size), "the byte after an object is poisoned");
}

void Model::check_poison(Pair& pool) const {
  if (!kDebug || !has_address_sanitizer()) return;
  Shadow& shadow = *pool.shadow;
  for (const auto& [index, slot] : shadow.slots) {
    const Object* owner = slot.owner;
    bool open = owner != nullptr &&
                (!owner->leases.empty() || owner->handed_out || owner->state == State::destructing);
    // A constructor's slot is not known yet, and a loop may go on holding a slot for its next
    // owner.
    bool known =
        slot.address != nullptr && (owner != nullptr || shadow.count(State::constructing) == 0);
    for (const Loop& loop : shadow.loops) {
      if (loop.visiting == nullptr || shadow.index_of(loop.visiting->handle) != index) continue;
      open = open || loop.visiting == owner;
      known = known && (loop.visiting == owner || owner == nullptr);
    }
    require(!known || (is_poisoned(slot.address) != open &&
                       is_poisoned(&slot.address->value + kind_.object_size - 1) != open),
            "an object is addressable while it is leased, visited or handed out, and only then");
  }
}

void Model::notice_growth(Pair& pool) {
  if (pool.capacity == pool.real->capacity()) return;
  pool.capacity = pool.real->capacity();
  for (auto& [index, slot] : pool.shadow->slots) slot.address = nullptr;
}

}  // namespace tenure::model
