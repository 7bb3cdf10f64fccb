// The objects that are judged together: those from one pool and one creation stack.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "capture/capture.hpp"

namespace tenure::analysis {

using capture::Capture;
using capture::Histogram;
using capture::Object;
using capture::Tick;

struct Group {
  std::uint32_t stack = 0;  // the first of those that it stands for
  bool hears_uses = true;   // or else its objects only seem idle
  capture::History history;
  std::vector<const Object*> objects;   // the dead that the capture remembers, too
  std::vector<const Object*> deferred;  // left by destroy_later() to wait
};

// `keys` has a number for each stack of the capture, counting up from 0. Stacks with one number
// make one group. Stack 0 stands for none, and its number is ignored.
std::vector<Group> make_groups(const Capture& capture, std::span<const std::uint32_t> keys);

void add(capture::Spans& sum, const capture::Spans& spans);

// The lowest and highest count of a group over the spans that hold these two ticks and those
// between.
capture::Span range_of(const Capture& capture, const Group& group, Tick from, Tick to);

// Whether an object is long-lived on purpose.
bool is_kept(const Capture& capture, const Object& object);

// What an object has said that it pins, or else its size.
std::uint64_t bytes_of(const Capture& capture, const Object& object);

}  // namespace tenure::analysis
