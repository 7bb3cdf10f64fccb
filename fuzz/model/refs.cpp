#include <algorithm>

#include "model/model.hpp"

namespace tenure::model {

// The newest are the likeliest. There must be one.
std::size_t Model::choose_ref() { return refs_.size() - 1 - input_.up_to(255) % refs_.size(); }

void Model::add_ref(Pair& pool, Object& object, std::unique_ptr<Reference> real) {
  require(real != nullptr && real->handle() == object.handle, "a new Ref names its object");
  ++object.refs;
  refs_.push_back({std::move(real), &object, &pool, pool.shadow->settings.name});
}

void Model::let_go(HeldRef& ref) {
  if (ref.object == nullptr) return;
  --ref.object->refs;
  if (ref.pool != nullptr) ref.pool->shadow->release(*ref.object);
  ref.object = nullptr;
  ref.pool = nullptr;
  ref.pool_name = "unknown";
}

void Model::drop_refs_of(const Object& holder) {
  for (HeldRef& ref : refs_) {
    if (ref.holder == &holder) let_go(ref);
  }
  std::erase_if(refs_, [&](const HeldRef& ref) { return ref.holder == &holder; });
}

void Model::lock(Pair& pool) {
  Bits handle = choose_handle(pool);
  for (const Object* object : pool.shadow->those(State::live)) {
    if (object->is_pending() && steps_ % 2 == 0) handle = object->handle;
  }
  list(pool, ".lock(%s)", spell(handle).c_str());
  Object* object = pool.shadow->live(handle);
  require(pool.real->pending(handle) == (object != nullptr && object->is_pending()),
          "pending() knows the live objects that have no Ref");
  std::unique_ptr<Reference> real = pool.real->lock(handle, site("lock"));
  require((real != nullptr) == (object != nullptr), "lock() finds only live objects");
  if (object != nullptr) add_ref(pool, *object, std::move(real));
}

void Model::copy_ref(Pair& pool) {
  if (refs_.empty()) return;
  const std::size_t from = choose_ref();
  const std::size_t to = flag() ? choose_ref() : refs_.size();
  list(pool, ": Ref %zu is copied to Ref %zu", from, to);
  HeldRef copy{nullptr, refs_[from].object, refs_[from].pool, refs_[from].pool_name};
  if (copy.object != nullptr) ++copy.object->refs;
  if (to == refs_.size()) {
    copy.real = refs_[from].real->copy();
    refs_.push_back(std::move(copy));
    return;
  }
  refs_[to].real->assign(*refs_[from].real);
  copy.real = std::move(refs_[to].real);
  let_go(refs_[to]);
  refs_[to] = std::move(copy);
}

// At once, or by the destructor of an object.
void Model::drop_ref(Pair& pool) {
  if (refs_.empty()) return;
  const std::size_t position = choose_ref();
  HeldRef& ref = refs_[position];
  const std::uint64_t choice = input_.up_to(3);
  if (choice == 3) {
    ref.holder = pool.shadow->live(choose_handle(pool));
    if (ref.holder == nullptr) return;
    return list(pool, ": Ref %zu goes into object %zu", position, ref.holder->id);
  }
  list(pool, ": Ref %zu is %s", position, choice == 2 ? "reset" : "dropped");
  let_go(ref);
  if (choice == 2) return ref.real->reset();
  refs_.erase(refs_.begin() + static_cast<std::ptrdiff_t>(position));
}

void Model::use_ref(Pair& pool) {
  if (refs_.empty()) return;
  const std::size_t position = choose_ref();
  const HeldRef& ref = refs_[position];
  Object* object = ref.object != nullptr && ref.object->state == State::live ? ref.object : nullptr;
  const std::uint64_t bits = input_.up_to(7);
  Call call = begin(ref.pool != nullptr ? *ref.pool : pool, Verb::lease, "ref");
  if ((bits & 4) != 0) {
    list(pool, ": Ref %zu hands out a pointer", position);
    const Payload* found = ref.real->get(object != nullptr && (bits & 1) != 0);
    require((found != nullptr) == (object != nullptr), "get() finds only live objects");
    if (object == nullptr) return;
    object->handed_out = true;
    return check_object(call.pool, *object, found);
  }

  const bool trying = (bits & 1) != 0 || (kDebug && object == nullptr && destructors_ != 0);
  if (object == nullptr && !trying) {
    call.handler_throws = true;
    call.pool_name = ref.pool_name;
    call.due = {ref.pool != nullptr     ? *misuse(*ref.pool, ref.object->handle, true)
                : ref.object != nullptr ? Fault{ViolationKind::stale_handle, {}}
                                        : Fault{ViolationKind::null_handle, {}}};
  }
  list(pool, ": Ref %zu is %s", position, trying ? "tried" : "leased");
  std::unique_ptr<Loan> loan;
  const auto real_call = [&] { loan = ref.real->lease(trying, call.site); };
  if (!kDebug && !call.due.empty()) return expect_stop(call, call.due[0].kind, real_call);
  perform(call, real_call);
  use_loan(call, object, std::move(loan), (bits & 2) == 0);
}

void Model::find(Pair& pool) {
  require(pool.real->find(this) == 0, "find() knows no address outside its pool");
  const Object* object = pool.shadow->issued(choose_handle(pool));
  if (object == nullptr) return;
  const Slot& slot = pool.shadow->slot_of(*object);
  if (slot.address == nullptr) return;
  // With debug on, the byte after an object belongs to none.
  const std::size_t offset = input_.up_to(kind_.object_size - (kDebug ? 0 : 1));
  list(pool, ".find(byte %zu of the slot of %s)", offset, spell(object->handle).c_str());
  const bool there =
      slot.owner != nullptr && slot.owner->state == State::live && offset < kind_.object_size;
  require(pool.real->find(&slot.address->value + offset) == (there ? slot.owner->handle : 0),
          "find() gives the live object that an address lies in");
}

void Model::collect(Pair& pool) {
  Shadow& shadow = *pool.shadow;
  const std::uint64_t bits = input_.up_to(255);
  // Only times whose outcome is certain: none at all, too little for two objects, and plenty.
  constexpr std::int64_t times[] = {INT64_MAX, INT64_MAX, 0, 1, std::int64_t{1} << 50};
  const std::int64_t time = times[(bits >> 5) % std::size(times)];
  const std::size_t max_objects = (bits & 4) != 0 ? bits & 3 : SIZE_MAX;
  const std::size_t most = std::min(max_objects, static_cast<std::size_t>(time));
  Call call = begin(pool, Verb::collect, "collect");
  call.parallel = (bits & 8) != 0;
  const Subject::ParallelFor backwards = [&](std::size_t count, const Subject::Job& job) {
    for (std::size_t i = count; i-- != 0;) {
      job(i);
      if ((bits & 16) != 0 && destructors_ == 0) throw_through(call, "the parallel_for");
    }
  };

  list(pool, ".collect({%zu, %jd ns}%s)", max_objects, std::intmax_t{time},
       call.parallel ? ", parallel_for" : "");
  std::size_t count = 0;
  const bool returned = perform(call, [&] {
    count = pool.real->collect(max_objects, time, call.parallel ? backwards : nullptr, call.site);
  });
  ++shadow.collections;
  notice_collected_leases(call);
  if (!returned) return;
  require(count == call.destructed && count == pool.real->stats().last_collected,
          "collect() counts what it destructed");
  require(count <= most, "collect() keeps to its budget");
  require(count == most || call.starved ||
              std::ranges::none_of(shadow.those(State::live), &Object::is_pending),
          "collect() goes on until its budget or the garbage ends");
}

// The order in which pending objects are reached is the pool's own.
void Model::notice_collected_leases(Call& call) {
  Shadow& shadow = *call.pool.shadow;
  for (Object* object : shadow.those(State::live)) {
    if (object->leases.empty() || call.pool.real->contains(object->handle)) continue;
    require(object->is_pending() && call.raised_under_lease-- != 0,
            "collect() reports a leased object that it puts off");
    shadow.kill(*object, State::waiting, call.site);
  }
}

}  // namespace tenure::model
