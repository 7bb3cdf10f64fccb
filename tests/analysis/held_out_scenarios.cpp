#include "simulation.hpp"
namespace simulation {
std::vector<Scenario> held_out_scenarios() { return {}; }
}  // namespace simulation
