#include "simulation.hpp"
namespace tenure::simulation {
std::vector<Scenario> held_out_scenarios() { return {}; }
}  // namespace tenure::simulation
