struct Particle {
  float age, life;
};
struct Body;
struct Position {
  float x, y;
};
struct Velocity {
  float x, y;
};
void draw(const Particle& particle);
extern float dt;
