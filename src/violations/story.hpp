// The lines of a message: sentences, and labelled places with their stacks. Needs the tracker's
// lock.
#pragma once

#include <absl/strings/str_format.h>

#include <span>
#include <string>

#include "tracker/pools.hpp"

namespace tenure::detail {

class Story {
 public:
  // The stack of the present call is told from `frame` outwards.
  explicit Story(const void* frame = nullptr) : frame_(frame) {}

  template <class... Args>
  void say(const absl::FormatSpec<Args...>& format, const Args&... args) {
    text_ += "  " + absl::StrFormat(format, args...) + "\n";
  }

  void place(const std::string& label, SiteId site, const std::string& remark = "");
  // The call that is running now, with its stack.
  void call(Call call, const Site& site);
  void creation(const std::string& label, StackId stack);
  // The last object that died in a slot: its creation and its destruction.
  void death(const ObjectRecord& object, const std::string& label = "destroyed at");

  std::string take() { return std::move(text_); }
  // Beside a sanitizer's report.
  void print_about(const void* address, const char* pool) const;

 private:
  void callers(SiteId site, std::span<const capture::Frame> frames);

  const void* frame_;
  std::string text_;
};

std::string name_of(Call call);
// "file:line"
std::string place_of(SiteId site);
// A space and the label of the slot's present or last owner, in quotes, if it has one.
std::string label_of(const PoolRecord& pool, Slot slot);
// `object 17`, and that label.
std::string name_of(const PoolRecord& pool, Slot slot);

}  // namespace tenure::detail
