# An engine with tenure as a subproject: from TENURE_GIT if that is set, else from ../tenure.
cmake_minimum_required(VERSION 3.21)
project(parent CXX)
enable_testing()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wpadded -Werror -fno-exceptions -fno-rtti)

if(OWN_ABSEIL)
  add_subdirectory(abseil)
endif()

add_library(before OBJECT EXCLUDE_FROM_ALL unrelated.cpp)
set(CMAKE_UNITY_BUILD ON)
if(TENURE_GIT)
  include(FetchContent)
  FetchContent_Declare(tenure GIT_REPOSITORY ${TENURE_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(tenure)
else()
  add_subdirectory(../tenure tenure)
endif()
set(CMAKE_UNITY_BUILD OFF)
add_library(after OBJECT EXCLUDE_FROM_ALL unrelated.cpp)

add_executable(consumer ../consumer/consumer.cpp)
if(TARGET tenure::tenure)
  target_link_libraries(consumer PRIVATE tenure::tenure)
  # The rest only makes the test several times quicker.
  target_compile_options(tenure_base PRIVATE -O0 -g0)
  target_compile_options(tenure_runtime PRIVATE -O0 -g0)
  target_precompile_headers(tenure_runtime PRIVATE <absl/container/flat_hash_map.h>
    <absl/strings/str_format.h> <map> <mutex> <span> <tracker/pools.hpp> <tracker/threads.hpp>)
else()
  target_link_libraries(consumer PRIVATE tenure::release)
endif()
