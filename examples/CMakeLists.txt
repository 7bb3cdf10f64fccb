# The examples are there to be reported on, so they have tenure's debug mode and line numbers in
# every build type. A program of your own would link tenure::tenure.
add_compile_options(-g)

foreach(example first frames_in_flight mirror parallel_collect)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE tenure::debug)
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(parallel_collect PRIVATE Threads::Threads)

add_library(arena_world STATIC arena/world.cpp)
target_include_directories(arena_world PUBLIC arena)
target_link_libraries(arena_world PUBLIC tenure::debug)

add_subdirectory(libraries)

find_package(SDL2 CONFIG QUIET)
if(NOT TARGET SDL2::SDL2)
  message(WARNING "SDL2 was not found, so the arena game and its tests are skipped.")
  return()
endif()
find_package(CLI11 CONFIG REQUIRED)

# CLI11 is slow to compile, and slower to optimise, so every build of the game shares this one.
add_library(arena_options STATIC arena/options.cpp)
target_compile_options(arena_options PRIVATE -O0 -g0)
target_link_libraries(arena_options PRIVATE CLI11::CLI11)

add_executable(arena arena/art.cpp arena/main.cpp arena/screen.cpp arena/view.cpp)
target_link_libraries(arena PRIVATE arena_options arena_world SDL2::SDL2)
