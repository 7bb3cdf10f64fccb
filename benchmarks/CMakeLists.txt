# The programs that bench.py runs. The target `bench` builds them all.
find_path(TENURE_COLONY plf_colony.h REQUIRED)
find_library(TENURE_MIMALLOC mimalloc REQUIRED)
find_package(EnTT 3.15 CONFIG QUIET)  # Debian 12 has none; its rows then say "not run"
find_package(SDL2 CONFIG QUIET)

add_custom_target(bench DEPENDS leakreport)
file(GENERATE OUTPUT build.json CONTENT "{
  \"compiler\": \"${CMAKE_CXX_COMPILER}\",
  \"include\": \"${PROJECT_SOURCE_DIR}/include\",
  \"leakreport\": \"$<TARGET_FILE:leakreport>\"
}")

# benchmark(NAME SOURCES... [FLAGS ...] [WITH libraries...]), at -O2 unless the flags say otherwise.
function(benchmark name)
  cmake_parse_arguments(PARSE_ARGV 1 its "" "" "FLAGS;WITH")
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${its_UNPARSED_ARGUMENTS})
  target_compile_features(bench_${name} PRIVATE cxx_std_20)
  target_include_directories(bench_${name} PRIVATE .)
  # Where a short loop happens to lie would otherwise be worth more than the gaps being measured.
  target_compile_options(bench_${name} PRIVATE -O2 -falign-loops=64 ${its_FLAGS})
  target_link_options(bench_${name} PRIVATE ${its_FLAGS})
  target_link_libraries(bench_${name} PRIVATE Threads::Threads ${its_WITH})
  add_dependencies(bench bench_${name})
endfunction()

set(every_object -DBENCH_EVERY_OBJECT)
benchmark(pools contenders/pools.cpp FLAGS ${every_object} WITH tenure::release)
benchmark(pools_debug contenders/pools.cpp FLAGS ${every_object} WITH tenure::debug)
benchmark(pools_O0 contenders/pools.cpp FLAGS -O0 WITH tenure::release)
benchmark(pools_debug_O0 contenders/pools.cpp FLAGS -O0 WITH tenure::debug)
benchmark(floor contenders/floor.cpp FLAGS ${every_object})
benchmark(floor_O0 contenders/floor.cpp FLAGS -O0)
benchmark(colony contenders/colony.cpp FLAGS ${every_object})
target_include_directories(bench_colony SYSTEM PRIVATE ${TENURE_COLONY})
benchmark(standard contenders/standard.cpp FLAGS ${every_object})
benchmark(mimalloc contenders/standard.cpp FLAGS ${every_object} WITH ${TENURE_MIMALLOC})
if(TARGET EnTT::EnTT)
  benchmark(entt contenders/entt.cpp FLAGS ${every_object} WITH EnTT::EnTT)
  benchmark(entt_O0 contenders/entt.cpp FLAGS -O0 WITH EnTT::EnTT)
endif()

set(stacks -g1 -fno-omit-frame-pointer)
benchmark(tracking tracking.cpp FLAGS -g1 WITH tenure::release)
benchmark(tracking_debug tracking.cpp FLAGS -g1 WITH tenure::debug)
benchmark(tracking_lsan tracking.cpp FLAGS ${stacks} -fsanitize=leak WITH tenure::release)
benchmark(tracking_asan tracking.cpp FLAGS -g1 -fsanitize=address WITH tenure::debug)

benchmark(containers containers.cpp WITH tenure::release)
benchmark(growth growth.cpp WITH tenure::release)
benchmark(growth_debug growth.cpp FLAGS -g1 WITH tenure::debug)

if(TARGET SDL2::SDL2)
  file(GLOB game CONFIGURE_DEPENDS ../examples/arena/*.cpp)
  list(FILTER game EXCLUDE REGEX "options.cpp$")
  add_library(bench_game_options STATIC EXCLUDE_FROM_ALL ../examples/arena/options.cpp)
  target_compile_options(bench_game_options PRIVATE -O0)  # CLI11 is slow to optimise
  target_link_libraries(bench_game_options PRIVATE CLI11::CLI11)
  benchmark(game ${game} WITH tenure::release bench_game_options SDL2::SDL2)
  benchmark(game_debug ${game} WITH tenure::debug bench_game_options SDL2::SDL2)
endif()
