#pragma once

#include "support/programs.hpp"
#include "tenure/pool.hpp"
#include "tenure/timeline.hpp"

using Things = tenure::Pool<int>;
using PluginEntry = void(Things&);

extern Things things;

// In each frame, one object is used and destroyed, and one is leaked.
void play(int frames);
void write_to_null();
