// Tracks Box2D's bodies by their addresses, and tells tenure of no uses. A crate is destroyed when
// it comes to rest, which one that misses the floor never does.
#include <box2d/box2d.h>

#include <cstdio>
#include <string_view>
#include <tenure/timeline.hpp>
#include <tenure/tracker.hpp>

namespace {

struct Physics {
  b2Body* add_box(b2BodyType type, b2Vec2 position, float half_width,
                  tenure::Site site = tenure::Site::current()) {
    b2BodyDef definition;
    definition.type = type;
    definition.position = position;
    b2PolygonShape shape;
    shape.SetAsBox(half_width, 0.5F);
    b2Body* body = world.CreateBody(&definition);
    body->CreateFixture(&shape, 1);
    bodies.created(body, sizeof(b2Body) + sizeof(b2Fixture), site);
    return body;
  }

  void remove(b2Body* body, tenure::Site site = tenure::Site::current()) {
    bodies.destroyed(body, site);
    world.DestroyBody(body);
  }

  b2World world{{0, -10}};  // frees its bodies in bulk, so no heap tool sees a leak
  tenure::Tracker bodies{"box2d.bodies"};
};

}  // namespace

int main(int count, char** arguments) {
  const bool repaired = count > 1 && std::string_view(arguments[1]) == "--repaired";
  Physics physics;
  b2Body* floor = physics.add_box(b2_staticBody, {0, 0}, 18);

  for (int frame = 0; frame < 3600; ++frame) {
    if (frame % 12 == 0 && frame < 3500) {
      const b2Vec2 position{static_cast<float>(frame / 12 % 10 * 4 - 20), 2};
      physics.add_box(b2_dynamicBody, position, 0.5F);  // leakreport names this line
    }
    physics.world.Step(1.0F / 60, 8, 3);
    for (b2Body* next = physics.world.GetBodyList(); next != nullptr;) {
      b2Body* body = next;
      next = body->GetNext();
      const bool fell_off = body->GetPosition().y < -2;
      if (body != floor && (!body->IsAwake() || (repaired && fell_off))) physics.remove(body);
    }
    tenure::frame();
  }
  std::printf("%d held\n", physics.world.GetBodyCount());
}
