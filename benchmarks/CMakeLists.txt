find_package(benchmark CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

# One program for each mode and level of optimisation, named like operations_debug_O2.
function(tenure_benchmark source mode level)
  set(name ${source}_${mode}_${level})
  add_executable(${name} EXCLUDE_FROM_ALL ${source}.cpp)
  target_compile_options(${name} PRIVATE -${level})
  target_link_libraries(${name} PRIVATE tenure::${mode} benchmark::benchmark_main)
  add_dependencies(bench ${name})
  if(level STREQUAL O0)
    set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  endif()
endfunction()

add_executable(bench_targets EXCLUDE_FROM_ALL targets.cpp)
target_compile_features(bench_targets PRIVATE cxx_std_20)
target_link_libraries(bench_targets PRIVATE nlohmann_json::nlohmann_json)
add_custom_target(bench USES_TERMINAL VERBATIM
  COMMAND bench_targets "${CMAKE_CXX_COMPILER} -std=c++20 -I'${PROJECT_SOURCE_DIR}/include'"
  COMMAND bench_foreign)

tenure_benchmark(operations release O0)
tenure_benchmark(operations release O2)
tenure_benchmark(operations debug O2)
tenure_benchmark(frames debug O2)

add_executable(bench_foreign EXCLUDE_FROM_ALL foreign.cpp)
target_compile_options(bench_foreign PRIVATE -O2)
target_link_libraries(bench_foreign PRIVATE tenure::debug)
add_dependencies(bench bench_foreign)

add_executable(many_stacks EXCLUDE_FROM_ALL many_stacks.cpp)
target_compile_options(many_stacks PRIVATE -O0 -g)
target_link_libraries(many_stacks PRIVATE tenure::debug)
add_dependencies(bench many_stacks leakreport)
