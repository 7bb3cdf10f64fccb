// What the tests of all containers share. Nothing here depends on the mode.
#pragma once

#include <gmock/gmock.h>

#include <map>
#include <numeric>
#include <stdexcept>

#include "containers.hpp"

namespace tenure::test {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

inline std::ostream& operator<<(std::ostream& out, Id id) { return out << id.bits(); }
inline std::ostream& operator<<(std::ostream& out, const Kind& kind) { return out << kind.name; }

inline void fail() { throw std::runtime_error("failed"); }

inline std::vector<int> numbers(int first, int last) {
  std::vector<int> all(static_cast<std::size_t>(last - first));
  std::iota(all.begin(), all.end(), first);
  return all;
}

// Misuse that only a debug build looks for. With debug off it is not committed.
inline void expect_violation(const std::string& kind, const Action& action) {
  if (!kDebug) return;
  EXPECT_THAT(violation_in(action), StartsWith("tenure: ERROR: " + kind + " in pool"));
}

// Misuse that stops the program in both modes: with one line, if debug is off.
inline void expect_stop(const std::string& kind, const std::string& pool, const Action& action) {
  const std::string headline = "tenure: ERROR: " + kind + " in pool \"" + pool + "\"";
  if (kDebug) {
    EXPECT_THAT(violation_in(action), StartsWith(headline + "\n"));
  } else {
    EXPECT_DEATH(action(), "^" + headline + "[^\n]*\n$");
  }
}

// Has the two functions of a std::pmr::memory_resource.
struct Heap {
  void* allocate(std::size_t size, std::size_t alignment) {
    if (allowed-- <= 0) return nullptr;
    void* block = ::operator new(size, std::align_val_t(alignment));
    blocks[block] = {size, alignment};
    bytes += size;
    return block;
  }
  void deallocate(void* block, std::size_t size, std::size_t alignment) {
    EXPECT_EQ(blocks.at(block), std::pair(size, alignment));
    blocks.erase(block);
    bytes -= size;
    ::operator delete(block, std::align_val_t(alignment));
  }

  int allowed = 1000;
  std::size_t bytes = 0;
  std::map<void*, std::pair<std::size_t, std::size_t>> blocks;
};

// The numbers of a container's objects.
using Contents = std::map<Id, int>;

// Runs on each kind of container.
class ContainerTest : public testing::TestWithParam<Kind> {
 protected:
  static constexpr std::uint64_t kAll = ~std::uint64_t{0};

  static std::unique_ptr<Container> make(const PoolOptions& options = {}) {
    return GetParam().make("actors", options);
  }

  // Their numbers count from 0.
  static std::vector<Id> fill(Container& target, int count) {
    std::vector<Id> made(static_cast<std::size_t>(count));
    for (int i = 0; Id & id : made) id = target.create({i++});
    return made;
  }

  // In the order of each().
  static std::vector<std::pair<Id, int>> visits(Container& source) {
    std::vector<std::pair<Id, int>> seen;
    source.each(0, kSlots, [&](Id id, Actor& actor) { seen.emplace_back(id, actor.number); });
    return seen;
  }

  // By lookups, which each() and size() must agree with.
  static Contents contents(Container& source) {
    Contents found;
    for (const Id id : source.handles()) found[id] = source.lease(id)->number;
    const auto seen = visits(source);
    EXPECT_TRUE(Contents(seen.begin(), seen.end()) == found);
    EXPECT_EQ(seen.size(), found.size());
    EXPECT_EQ(source.size(), found.size());
    return found;
  }

  // Its death is added to `deaths`.
  Script mortal(int number) {
    return {number, [this, number] { deaths.push_back(number); }};
  }

  std::vector<int> deaths;
  std::vector<Id> ids;
  Heap heap;
  std::unique_ptr<Container> pool = make();
};

#define RUN_ON(suite, kinds)                                                           \
  class suite : public ContainerTest {};                                               \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::ValuesIn((kinds).begin(), (kinds).end()), \
                           [](const auto& kind) { return std::string(kind.param.name); })

}  // namespace tenure::test
