#include "globals.hpp"

constinit tenure::Pool<Loud> growing{"growing"};
constinit tenure::FixedPool<Loud> fixed{
    "a fixed pool with a name that is too long to be kept inside it", 4, {.seed = 1}};
constinit tenure::DensePool<Loud> dense{"dense"};
constinit tenure::ColumnPool<Loud, Loud, int> columns{"columns"};
constinit tenure::SharedPool<Loud> shared{"shared"};
constinit tenure::ConcurrentPool<Loud> concurrent{"concurrent", 4};
