// A system with a bug for each way of failing. PLANTED in the environment switches one on.
#include <cstdlib>
#include <string>
#include <tenure/fuzz.hpp>
#include <tenure/pool.hpp>

TENURE_FUZZ_TARGET(input) {
  const std::string bug = std::getenv("PLANTED");
  tenure::FixedPool<int> doors{"doors", 4};
  tenure::fuzz::Handles handles(input, "door", doors);
  int* last_painted = nullptr;

  const auto paint = [&] {
    auto door = doors.try_lease(handles.live());
    if (door) *door = input.number("colour", -3, 3);
    if (door && bug == "escape") last_painted = door.get();
  };
  const auto demolish = [&] {
    const auto door = handles.any();
    if (bug == "violation" || doors.contains(door)) doors.destroy(door);  // demolish
  };
  const auto dry = [&] {
    if (last_painted != nullptr) *last_painted = 0;  // dry
  };
  const auto check = [&] {
    for (auto [door, colour] : doors.each()) {
      if (bug == "invariant") tenure::fuzz::require(colour != -2, "no door is red");
      if (bug == "undefined") colour = 6 / (colour + 2);
    }
  };
  input.run({{"build", [&] { handles.add(doors.try_create(0)); }},
             {"paint", paint},
             {"demolish", demolish},
             {"dry", dry}},
            check);
}
