find_package(absl CONFIG REQUIRED)

# These know the containers only through containers.hpp, so both modes share one build of them.
add_library(pools_contract OBJECT contract_test.cpp save_test.cpp)
target_link_libraries(pools_contract PRIVATE test_support)
target_compile_definitions(pools_contract PRIVATE SAVES="${CMAKE_CURRENT_SOURCE_DIR}/saves")

foreach(mode release debug)
  tenure_test(pools_${mode} LINK pools_contract tenure::${mode}
              SOURCES containers.cpp concurrent_pool_test.cpp dense_pool_test.cpp pool_test.cpp
                      shared_pool_test.cpp)

  # The globals are used by the first file's, so they are needed before their own file has started.
  add_executable(trace_${mode} programs/trace.cpp programs/globals.cpp)
  target_compile_options(trace_${mode} PRIVATE -fno-exceptions -fno-rtti)
  target_include_directories(trace_${mode} PRIVATE ..)
  target_link_libraries(trace_${mode} PRIVATE tenure::${mode})
endforeach()
target_compile_options(trace_release PRIVATE -O2)
# Merely linking the runtime is no mixing of the modes.
target_link_options(trace_release PRIVATE LINKER:--no-as-needed)
target_link_libraries(trace_release PRIVATE tenure_runtime)

add_library(mixed_release OBJECT programs/globals.cpp)
target_link_libraries(mixed_release PRIVATE tenure::release)
add_executable(mixed programs/mixed.cpp $<TARGET_OBJECTS:mixed_release>)
target_link_libraries(mixed PRIVATE tenure::debug)

# Once is enough for the linter.
set_target_properties(pools_release trace_debug mixed_release PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
# The build that the linter does not read can save itself parsing GoogleTest again and again.
set_target_properties(pools_release PROPERTIES UNITY_BUILD ON)

tenure_test(pools SOURCES archive_test.cpp handle_map_test.cpp handle_test.cpp modes_test.cpp LINK absl::hash
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(pools trace_release trace_debug mixed)
