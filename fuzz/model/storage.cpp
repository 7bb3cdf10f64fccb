#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {

void Model::reserve(Pair& pool) {
  const Shadow& shadow = *pool.shadow;
  Call call = begin(pool, Verb::reserve, "reserve");
  std::size_t count = input_.up_to(255);
  if (count == 255 && shadow.settings.options.allocator.allocate != nullptr) count = SIZE_MAX;
  const std::size_t limit = shadow.slot_limit();
  const std::size_t unusable = shadow.slots_taken() - shadow.slots_owned();
  const std::size_t needed =
      std::min(std::min({count, shadow.settings.options.max_size, limit}) + unusable, limit);
  if (!may_try_to_grow(call, needed > pool.capacity)) return;
  list(pool, ".reserve(%zu)", count);
  if (!perform(call, [&] { pool.real->reserve(count, call.site); })) return;
  require(call.starved == call.raised_exhaustion, "reserve() reports a lack of memory");
  require(call.starved || pool.capacity >= needed, "reserve() makes room");
}

void Model::shrink_to_fit(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  Call call = begin(pool, Verb::shrink_to_fit, "shrink_to_fit");
  const bool held = foresee_relocation(call);
  if (!kDebug && held && !is_busy(pool)) return;
  std::size_t needed = 0;
  for (const auto& [index, slot] : shadow.slots) {
    if (slot.scribbled) return;  // the write could go unnoticed
    if (slot.owner != nullptr) needed = kind_.packed ? needed + 1 : index + 1;
  }
  list(pool, ".shrink_to_fit()");
  if (!held) {
    shadow.trimmed = true;
    for (auto& [index, slot] : shadow.slots) {
      if (slot.owner == nullptr) slot.address = nullptr;
    }
  }
  const std::size_t before = pool.capacity;
  perform(call, [&] { pool.real->shrink_to_fit(call.site); });
  if (held || !kind_.grows) {
    require(pool.capacity == before, "shrink_to_fit() leaves a pool that is in use alone");
  } else if (!call.starved && !call.throwing) {
    require(pool.capacity <= needed, "shrink_to_fit() gives back what lies beyond the last object");
  }
}

void Model::sort(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  Call call = begin(pool, Verb::sort, "sort");
  const bool held = foresee_relocation(call);
  if (!kDebug && held && !is_busy(pool)) return;
  std::vector<Sight> before = layout(pool);
  const unsigned steps = steps_;
  list(pool, ".sort()");
  if (!perform(call, [&] { pool.real->sort(call.site); })) return;
  require(call.starved == call.raised_exhaustion, "sort() reports a lack of memory");
  if (!held && steps_ != steps) return;  // destructors may have changed anything

  std::vector<Sight> after = layout(pool);
  std::erase_if(before, [](const Sight& sight) { return sight.handle == 0; });
  std::erase_if(after, [](const Sight& sight) { return sight.handle == 0; });
  if (!held) {
    std::ranges::stable_sort(before, {},
                             [&](const Sight& sight) { return shadow.live(sight.handle)->value; });
  }
  require(std::ranges::equal(before, after, {}, &Sight::handle, &Sight::handle),
          "sort() is stable, and leaves a pool that is in use alone");
}

void Model::starve(Pair& /*pool*/) {
  refusal_in_ = 1 + static_cast<unsigned>(input_.up_to(4));
  refusal_throws_ = flag();
}

void Model::move(Pair& pool) {
  if (is_busy(pool)) return;
  const Bits handle = choose_handle(pool);
  list(pool, " is moved away and back");
  pool.real->move_away([&] {
    require(pool.real->size() == 0 && !pool.real->contains(handle), "a moved-from pool is empty");
    check_refs();
  });
}

void Model::replace(Pair& pool) {
  if (depth_ != 0) return;
  const bool assigning = flag();
  const Settings settings = choose_settings(pool);
  tear_down(pool, [&] { assigning ? pool.real->assign(settings) : pool.owner.reset(); });
  open(pool, settings);
}

// Saves the pool, plays on, and goes back to the save. Only the tracker's history is then lost.
void Model::reload(Pair& pool) {
  if (depth_ != 0) return;
  Shadow& shadow = *pool.shadow;
  end_leases(pool);
  list(pool, " is saved and loaded");
  steps_ += 8;  // it costs about as much
  copies_ = 0;
  const std::vector<std::byte> bytes = pool.real->save();
  const Site loaded = site("load");
  require(shadow.history.empty() || !pool.real->load(bytes, *this, false, loaded),
          "a pool that has issued handles is loaded only on request");
  compare_with_copy(pool, bytes);
  require(pool.real->load(bytes, *this, true, loaded), "a save can be loaded");
  require(std::exchange(copies_, std::nullopt) == 0, "a load leaves one copy of each object");

  shadow.trimmed = true;
  pool.capacity = pool.real->capacity();
  for (auto& [index, slot] : shadow.slots) {
    slot = {slot.owners, slot.owner};
    if (slot.owner == nullptr) continue;
    slot.owner->created = slot.owner->killed = loaded;
    slot.owner->kept = slot.owner->handed_out = false;
    if (slot.owner->state == State::waiting) slot.last_killed = slot.owner;
  }
}

void Model::compare_with_copy(Pair& pool, std::span<const std::byte> bytes) {
  const Site at = site("copy");
  const std::unique_ptr<Subject> copy = kind_.make(pool.shadow->settings);
  require(copy->load(bytes, *this, false, at), "a save can be loaded");
  require(std::ranges::equal(copy->save(), bytes), "a loaded pool saves as the original did");
  if (flag()) {
    const Fence completed = choose_fence();
    require(copy->flush(completed, at) == pool.real->flush(completed, at),
            "a loaded pool flushes as the original does");
  }
  for (std::uint64_t left = 3 + input_.up_to(1) * 64; left != 0; --left) {
    require(copy->make(Verb::try_allocate, 0, {*this, 0, {}}, at).handle ==
                pool.real->make(Verb::try_allocate, 0, {*this, 0, {}}, at).handle,
            "a loaded pool issues the handles that the original does");
  }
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
  end_leases(pool);
  list(pool, " is destroyed");
  Call call{pool, Verb::teardown, Site::unknown()};
  perform(call, real_call);
  kill_all(call);
  for (Object* object : pool.shadow->history) {
    if (object->state < State::husk) expect_destructed(call, *object);
  }
  for (HeldRef& ref : refs_) {
    if (ref.pool == &pool) ref.pool = nullptr;
  }
}

}  // namespace tenure::model
