find_package(absl CONFIG REQUIRED)

foreach(mode release debug)
  tenure_test(pools_${mode} SOURCES pool_test.cpp lifetime_test.cpp LINK tenure::${mode})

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

tenure_test(pools SOURCES handle_test.cpp modes_test.cpp LINK absl::hash
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(pools trace_release trace_debug mixed)
