#include "globals.hpp"

constinit tenure::Pool<Loud> growing{"growing"};
constinit tenure::FixedPool<Loud> fixed{
    "a fixed pool with a name that is too long to be kept inside it", 4, {.seed = 1}};
