#include "tracker/records.hpp"

#include <absl/container/node_hash_set.h>

#include <chrono>
#include <string>

namespace tenure::detail {

constinit Records records;

void Label::assign(Text text) {
  std::size_t kept = std::min(text.size, sizeof bytes);
  const auto continues = [&](std::size_t i) { return (text.data[i] & 0xc0) == 0x80; };
  for (int step = 0; step < 3 && kept < text.size && continues(kept); ++step) --kept;
  std::copy_n(text.data, kept, bytes);
  size = static_cast<std::uint8_t>(kept);
}

std::uint32_t next_slots_id() { return records.slots.size() + 1; }

std::uint64_t elapsed_microseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  const std::int64_t microseconds = now / std::chrono::microseconds(1);
  if (records.clock.started == 0) records.clock.started = microseconds;
  return static_cast<std::uint64_t>(microseconds - records.clock.started);
}

const char* intern(std::string_view text) {
  struct Strings : absl::node_hash_set<std::string> {};
  return immortal<Strings>().emplace(text).first->c_str();
}

}  // namespace tenure::detail
