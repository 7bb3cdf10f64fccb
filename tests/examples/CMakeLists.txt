find_package(nlohmann_json CONFIG REQUIRED)
set(examples ${PROJECT_SOURCE_DIR}/examples)

tenure_test(examples_test SOURCES examples_test.cpp LINK nlohmann_json::nlohmann_json
            DEFINE EXAMPLES_DIR="${examples}" BUILT_EXAMPLES="${PROJECT_BINARY_DIR}/examples")
foreach(example first frames_in_flight mirror parallel_collect track_opengl track_lua track_box2d)
  if(TARGET ${example})
    add_dependencies(examples_test ${example})
  endif()
endforeach()
if(NOT TARGET arena)
  return()
endif()

# The same game with debug off, and under the sanitizers.
find_package(SDL2 CONFIG REQUIRED)
set(game art.cpp main.cpp screen.cpp view.cpp world.cpp)
list(TRANSFORM game PREPEND ${examples}/arena/)
add_executable(arena_release ${game})
target_link_libraries(arena_release PRIVATE arena_options SDL2::SDL2 tenure::release)

set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_executable(arena_sanitized ${game})
target_compile_options(arena_sanitized PRIVATE ${sanitizers})
target_link_libraries(arena_sanitized PRIVATE ${sanitizers} arena_options SDL2::SDL2 tenure::debug)

# clang-tidy reads each source once for every entry that it has there.
set_target_properties(arena_release arena_sanitized PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

target_compile_definitions(examples_test PRIVATE
  ARENA="$<TARGET_FILE:arena>"
  ARENA_RELEASE="$<TARGET_FILE:arena_release>"
  ARENA_SANITIZED="$<TARGET_FILE:arena_sanitized>")
add_dependencies(examples_test arena arena_release arena_sanitized)
