#include "model/model.hpp"

#include <cstdarg>

namespace tenure::model {
namespace {

constexpr unsigned kMostSteps = 400;
constexpr unsigned kDeepest = 4;

}  // namespace

Model::Model(fuzz::Input& input)
    : input_(input),
      kind_(kinds()[input.up_to(kinds().size() - 1)]),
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
}

void Model::step() {
  operate();
  for (Pair& pool : pools_) check_poison(pool);
}

void Model::operate() {
  if (input_.empty() || steps_ >= kMostSteps) return;
  ++steps_;
  // The common ones stand twice or more.
  static constexpr void (Model::*operations[])(Pair&) = {
      &Model::create,  &Model::create,    &Model::create,  &Model::create,
      &Model::destroy, &Model::destroy,   &Model::destroy, &Model::lease,
      &Model::lease,   &Model::end_lease, &Model::flush,   &Model::clear,
      &Model::each,    &Model::reserve,   &Model::get,     &Model::remark,
      &Model::starve,  &Model::move,      &Model::replace, &Model::repeat,
      &Model::repeat,  &Model::end_lease, &Model::audit,   &Model::write_after_destroy};
  const std::uint64_t choice = input_.up_to(255);
  Pair& pool = pools_[choice >= 9 * std::size(operations) ? 1 : 0];
  (this->*operations[choice % std::size(operations)])(pool);
  check_counts(pool);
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

void Model::nest(Call& call, Call::Running running, unsigned steps) {
  call.running = running;
  notice_growth(call.pool);
  for (++depth_; steps != 0 && may_nest(); --steps) step();
  --depth_;
  call.running = Call::Running::nothing;
}

bool Model::may_nest() const { return depth_ <= kDeepest && steps_ < kMostSteps; }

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
  return choice == 9 ? UINT64_MAX : choice - 1;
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
extern "C" TENURE_API const char* tenure_default_options() { return "halt_on_error=0"; }

TENURE_FUZZ_TARGET(input) { tenure::model::Model(input).run(); }
