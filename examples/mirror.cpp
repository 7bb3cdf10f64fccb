// Two processes that name objects by the same handles:
//
//   mirror server | mirror client
//
// The client joins late, so it gets a save of the pool, and then each birth and death. At the end
// both list their units: the server on stderr, as stdout is its connection.
#include <cinttypes>
#include <cstdio>
#include <deque>
#include <string_view>
#include <tenure/pool.hpp>
#include <tenure/save.hpp>
#include <vector>

struct Unit {
  std::int32_t born;
};
using UnitHandle = tenure::Handle<Unit>;
using Bytes = std::vector<std::byte>;

enum class Event : std::uint8_t { birth, death };

// A mirror has the name and the seed of its origin.
tenure::Pool<Unit> units{"units", {.seed = 7}};

void write_unit(tenure::SaveWriter& out, const Unit& unit) { out.write(unit.born); }
Unit read_unit(tenure::SaveReader& in) { return {in.read<std::int32_t>()}; }

void list_units(std::FILE* file) {
  for (auto [handle, unit] : units.each()) {
    std::fprintf(file, "%016" PRIx64 " born at tick %d\n", handle.bits(), unit.born);
  }
}

int serve() {
  Bytes packet;
  tenure::SaveWriter out(packet);
  std::deque<UnitHandle> mortals;
  for (std::int32_t tick = 0; tick < 100; ++tick) {
    packet.clear();
    if (tick == 50) tenure::save(units, packet, write_unit);

    const UnitHandle unit = units.create(tick);
    out.write(Event::birth, unit);
    write_unit(out, *units.lease(unit));
    if (tick % 20 != 0) mortals.push_back(unit);
    if (mortals.size() > 10) {
      out.write(Event::death, mortals.front());
      units.destroy(mortals.front());
      mortals.pop_front();
    }
    if (tick >= 50) std::fwrite(packet.data(), 1, packet.size(), stdout);
  }
  list_units(stderr);
  return 0;
}

int fail(const char* why) {
  std::fprintf(stderr, "client: %s\n", why);
  return 1;
}

int join() {
  Bytes received;
  for (int byte = 0; (byte = std::getchar()) != EOF;) received.push_back(std::byte(byte));

  const tenure::LoadResult loaded = tenure::load(units, received, read_unit);
  if (!loaded) return fail(loaded.message());

  // Handles from outside may be any bits at all, which is safe with create_at() and contains().
  tenure::SaveReader in{std::span(received).subspan(loaded.size)};
  while (in.remaining() != 0) {
    const auto event = in.read<Event>();
    const auto unit = in.read<UnitHandle>();
    const bool applied = event == Event::birth ? bool(units.create_at(unit, read_unit(in)))
                                               : units.contains(unit) && units.destroy(unit);
    if (in.failed() || !applied) return fail("an event makes no sense");
  }
  list_units(stdout);
  return 0;
}

int main(int argc, char** argv) {
  const std::string_view role = argc == 2 ? argv[1] : "";
  if (role == "server") return serve();
  if (role == "client") return join();
  std::fputs("usage: mirror server | mirror client\n", stderr);
  return 2;
}
