#include "model/model.hpp"

#include <cstdarg>

#include "model/last_words.hpp"

namespace tenure::model {
namespace {

constexpr unsigned kMostSteps = 400;
constexpr unsigned kDeepest = 4;

// Most inputs use only some of the operations. Sequences that need three or four rare ones, with no
// clear() in between, are then common in a few.
template <class Operation>
std::vector<Operation> some_of(std::vector<Operation> all, std::uint64_t choice) {
  if (choice == 0) return all;
  std::vector<Operation> some{all[0]};
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (detail::scramble(choice << 8 | i) % 3 == 0) some.push_back(all[i]);
  }
  return some;
}

}  // namespace

Model::Model(fuzz::Input& input)
    : input_(input),
      kind_(kinds()[input.up_to(kinds().size() - 1)]),
      operations_(some_of(operations_of(kind_), input.up_to(255))),
      heap_([this](std::size_t bytes) { return refuses(bytes); }) {}

void Model::run() {
  set_violation_handler({[](const Violation& violation, void* model) {
                           static_cast<Model*>(model)->on_violation(violation);
                         },
                         this});
  for (Pair& pool : pools_) open(pool, choose_settings(pool));
  while (!input_.empty() && steps_ < kMostSteps) step();
  for (Pair& pool : pools_) audit(pool);
  steps_ = kMostSteps;  // so that no destructor calls a pool that is gone
  for (Pair& pool : pools_) tear_down(pool, [&] { pool.owner.reset(); });
  require(heap_.empty(), "a pool gives all its memory back");
  check_refs();
}

// The first creates. The common ones stand twice or more.
std::vector<Model::Operation> Model::operations_of(const Kind& kind) {
  std::vector<Operation> all;
  const auto add = [&](bool wanted, std::initializer_list<Operation> some) {
    if (wanted) all.insert(all.end(), some);
  };
  add(true,
      {&Model::create,  &Model::create,  &Model::create, &Model::create, &Model::destroy,
       &Model::destroy, &Model::destroy, &Model::lease,  &Model::lease,  &Model::flush,
       &Model::clear,   &Model::each,    &Model::remark, &Model::starve, &Model::move,
       &Model::replace, &Model::repeat,  &Model::repeat, &Model::audit,  &Model::use_side_data});
  add(kDebug, {&Model::end_lease, &Model::end_lease});
  add(kDebug && !kind.packed, {&Model::write_after_destroy});
  add(!kind.concurrent, {&Model::allocate, &Model::construct, &Model::create_at, &Model::reserve,
                         &Model::shrink_to_fit});
  add(!kind.concurrent && !kind.counted, {&Model::reload});
  add(!kind.moves, {&Model::get});
  add(kind.packed, {&Model::span, &Model::sort, &Model::erase_if});
  add(kind.counted, {&Model::lock, &Model::copy_ref, &Model::drop_ref, &Model::drop_ref,
                     &Model::use_ref, &Model::find, &Model::collect, &Model::collect});
  return all;
}

void Model::step() {
  operate();
  for (Pair& pool : pools_) check_poison(pool);
}

void Model::operate() {
  if (input_.empty() || steps_ >= kMostSteps) return;
  ++steps_;
  const std::uint64_t choice = input_.up_to(255);
  Pair& pool = pools_[choice >= 216 ? 1 : 0];
  (this->*operations_[choice % operations_.size()])(pool);
  // Asking a concurrent pool has it count, which its other calls must not rely on.
  if (!kind_.concurrent || steps_ % 4 == 0) check_counts(pool);
}

// Takes a pool through many slots, or a slot through many owners, in a few bytes.
void Model::repeat(Pair& /*pool*/) {
  constexpr unsigned lengths[] = {2, 3, 4, 5, 7, 17, 34, 70};
  const std::uint64_t shape = input_.up_to(15);
  const fuzz::Input start = input_;
  for (unsigned round = 0; round < lengths[shape / 2] && steps_ < kMostSteps; ++round) {
    input_ = start;
    operate();
    if (shape % 2 != 0) operate();
  }
}

void Model::nest(Call& call, Running running, unsigned steps) {
  call.running = running;
  notice_growth(call.pool);
  for (++depth_; steps != 0 && may_nest(); --steps) step();
  --depth_;
  call.running = Running::nothing;
}

bool Model::may_nest() const { return depth_ <= kDeepest && steps_ < kMostSteps; }

Call Model::begin(Pair& pool, Verb verb, const char* name) {
  Call call{pool, verb, site(name)};
  call.handler_throws = kDebug && flag() && destructors_ == 0;
  if (verb != Verb::lease) foresee_change(call);
  return call;
}

void Model::foresee_change(Call& call) const {
  if (inside(call.pool, Running::remnant)) {
    call.due.push_back({ViolationKind::relocation_under_lease, {}});
  }
}

// For a call that may move objects. True if something holds them.
bool Model::foresee_relocation(Call& call) const {
  std::vector<Site> leases = call.pool.shadow->open_leases();
  if (leases.empty() && !is_busy(call.pool)) return false;
  call.due = {{ViolationKind::relocation_under_lease, std::move(leases)}};
  return true;
}

bool Model::may_try_to_grow(Call& call, bool must_move) const {
  if (!kind_.moves || !foresee_relocation(call) || !must_move) return true;
  return call.handler_throws = kDebug && destructors_ == 0;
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
  finish_departure(call);
  require(threw == call.throwing, "an exception reaches the caller");
  require(!kDebug || threw || call.due.empty(), "misuse raises its violation");
  require(call.remnants == 0, "a move leaves one copy of each object");
  if (call.may_replace_array()) notice_growth(call.pool);
  // Trivial objects do not say when they move.
  if (kind_.packed && !kind_.has_hooks && call.may_replace_array())
    call.pool.shadow->forget_addresses();
  return !threw;
}

// With debug off.
void Model::expect_stop(const Call& call, ViolationKind kind,
                        const std::function<void()>& real_call) {
  const std::string words = last_words(real_call).value_or("");
  require(words.starts_with(std::string("tenure: ERROR: ") + to_string(kind) + " in pool \"" +
                            call.pool_name.value_or(call.pool.shadow->settings.name) + '"') &&
              words.find('\n') == words.size() - 1,
          "misuse stops the program with one line that names it");
}

// Made up, and few: the tracker keeps a record for each site that has created anything.
Site Model::site([[maybe_unused]] const char* name) const {
  [[maybe_unused]] const unsigned line = 1 + steps_ % 3;
#if TENURE_TRACKING
  return Site::current(name, line, "");
#else
  return Site::current();
#endif
}

Bits Model::choose_handle(const Pair& pool) {
  const std::uint64_t choice = input_.up_to(255);
  const auto recent = [&](const std::vector<Object*>& objects) {
    return objects.empty()
               ? 0
               : objects.rbegin()[static_cast<long>(choice / 8 % objects.size())]->handle;
  };
  const Shadow& shadow = *pool.shadow;
  switch (choice % 8) {
    case 0:
      for (const Held& held : held_) {
        if (held.pool == &pool && held.object != nullptr) return held.object->handle;
      }
      [[fallthrough]];
    case 1:
      return recent(shadow.history);
    case 2:  // the lowest slots, which are also the oldest
      for (const auto& [index, slot] : shadow.slots) {
        if (index >= choice / 8 * 4 && slot.owner != nullptr && slot.owner->state == State::live) {
          return slot.owner->handle;
        }
      }
      return 0;
    case 3:
      return recent(shadow.those(State::live));
    case 4:
      return recent(pools_[&pool == pools_.data() ? 1 : 0].shadow->history);
    case 5:  // one that the pool is about to issue
      return (recent(shadow.history) + (Bits{1} << (flag() ? kind_.generation_bits : 0))) &
             kind_.all_bits;
    case 6: {  // up to three neighbouring bits flipped
      const Bits flipped = 1 + input_.up_to(6);
      return (recent(shadow.history) ^ flipped << input_.up_to(63)) & kind_.all_bits;
    }
    default:
      return input_.up_to(kind_.all_bits);
  }
}

Fence Model::choose_fence() {
  const std::uint64_t choice = input_.up_to(9);
  if (choice == 0) return std::nullopt;
  if (choice <= 2) return steps_ * 3 % 11;  // out of order when it is repeated
  return choice == 9 ? UINT64_MAX : choice - 3;
}

std::optional<Range> Model::choose_range(bool wanted) {
  if (!wanted) return std::nullopt;
  const std::uint64_t first = input_.up_to(255);
  return Range{first < 128 ? first % 4 : first - 128, input_.up_to(255)};
}

// Half of all objects are quiet.
Temper Model::choose_temper() {
  const std::uint64_t bits = input_.up_to(255);
  if (!kind_.has_hooks || bits < 128) return {};
  const std::uint64_t thrower = bits >> 4 & 7;
  return {static_cast<std::uint8_t>(bits & 3), static_cast<std::uint8_t>(bits >> 2 & 3),
          thrower == 1, thrower == 2 && kind_.may_throw, thrower == 3 && kind_.may_throw};
}

Settings Model::choose_settings(const Pair& pool) {
  const std::uint64_t bits = input_.up_to(255);
  const auto has = [&](unsigned bit) { return (bits >> bit & 1) != 0; };
  Settings settings{&pool == pools_.data() ? "a" : "b", 200, {.resident = has(0)}};
  if (has(1) && has(2)) settings.name.append(50, '_');
  if (has(3)) settings.options.seed = bits >> 1 & 1;
  if (has(4)) settings.options.max_size = input_.up_to(255);
  if (has(5)) settings.capacity = input_.up_to(255);
  if (!has(6)) settings.options.allocator = &heap_;
  return settings;
}

std::string Model::spell(Bits handle) const {
  if (handle == 0) return "null";
  const Bits index = handle >> kind_.generation_bits;
  return std::to_string(index) + ":" + std::to_string(handle - (index << kind_.generation_bits));
}

void Model::list(const Pair& pool, const char* format, ...) const {
  char line[200];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  detail::fuzz_calls.append(2 + 4 * depth_, ' ')
      .append(&pool == pools_.data() ? "a" : "b")
      .append(line)
      .append("\n");
}

}  // namespace tenure::model

// A handler that returns is then told to go on; one that throws stops the call.
extern "C" const char* tenure_default_options() { return "halt_on_error=0"; }

TENURE_FUZZ_TARGET(input) { tenure::model::Model(input).run(); }
