cmake_minimum_required(VERSION 3.21)
project(tenure VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Generational-handle pools that report misuse and fake leaks")

option(TENURE_RUNTIME "Build the debug runtime and leakreport; OFF leaves the headers" ON)
option(TENURE_SHARED "Build the runtime as a shared library, which plugins share with their host" ON)
option(TENURE_INSTALL "Add install rules" ${PROJECT_IS_TOP_LEVEL})
option(TENURE_EXAMPLES "Build the examples; the game needs SDL2" OFF)
option(TENURE_TESTS "Build the tests and the examples; needs GoogleTest" OFF)
option(TENURE_FUZZERS "Build the fuzz targets" ${TENURE_TESTS})
option(TENURE_BENCHMARKS "Build the benchmarks; needs Google Benchmark" OFF)

include(GNUInstallDirs)
set(CMAKE_CXX_EXTENSIONS OFF)

add_library(tenure_release INTERFACE)
add_library(tenure::release ALIAS tenure_release)
target_compile_features(tenure_release INTERFACE cxx_std_20)
target_include_directories(tenure_release INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(TENURE_RUNTIME)
  add_subdirectory(src)
  add_subdirectory(tools/leakreport)

  # A tail call would drop its caller from the stack, and the build id ties a capture to its binary.
  set(TENURE_DEBUG_FLAGS -fno-omit-frame-pointer -fno-optimize-sibling-calls)
  set(TENURE_DEBUG_LINK_FLAGS -Wl,--build-id)
  add_library(tenure_debug INTERFACE)
  add_library(tenure::debug ALIAS tenure_debug)
  target_compile_definitions(tenure_debug INTERFACE TENURE_DEBUG=1)
  target_compile_options(tenure_debug INTERFACE ${TENURE_DEBUG_FLAGS})
  target_link_options(tenure_debug INTERFACE ${TENURE_DEBUG_LINK_FLAGS})
  target_link_libraries(tenure_debug INTERFACE tenure_release tenure_runtime)

  add_library(tenure_tenure INTERFACE)
  add_library(tenure::tenure ALIAS tenure_tenure)
  target_link_libraries(tenure_tenure INTERFACE tenure_release $<$<CONFIG:Debug>:tenure::debug>)
endif()

if(TENURE_INSTALL)
  include(cmake/install.cmake)
endif()
if(TENURE_TESTS)
  enable_testing()
endif()
if(TENURE_EXAMPLES OR TENURE_TESTS)
  add_subdirectory(examples)
endif()
if(TENURE_FUZZERS)
  add_subdirectory(fuzz)
endif()
if(TENURE_TESTS)
  add_subdirectory(tests)
endif()
if(TENURE_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
