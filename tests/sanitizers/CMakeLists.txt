# The same small programs under each sanitizer, all with the one runtime that has none.
set(address -fsanitize=address,undefined -fno-sanitize-recover=all)
set(thread -fsanitize=thread)
# Valgrind 3.19 gives up on clang's DWARF 5.
set(debug_information -gdwarf-4 -g1)

tenure_test(sanitizers SOURCES sanitizers_test.cpp LINK tenure_analysis
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}" SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

function(sanitized_objects name sources)
  add_library(${name} OBJECT ${sources})
  target_compile_options(${name} PRIVATE ${debug_information} ${ARGN})
  target_include_directories(${name} PRIVATE ..)
  target_link_libraries(${name} PRIVATE tenure::debug)
endfunction()

function(sanitized_program name first second)
  add_executable(${name} $<TARGET_OBJECTS:${first}> $<TARGET_OBJECTS:${second}>)
  target_link_libraries(${name} PRIVATE tenure::debug ${ARGN})
  add_dependencies(sanitizers ${name})
endfunction()

sanitized_objects(plain_part plain.cpp -O0)
foreach(level O0 O2)
  foreach(tool address thread none)
    sanitized_objects(${tool}_${level}_part "bugs.cpp;correct.cpp" -${level} ${${tool}})
    sanitized_program(${tool}_${level} ${tool}_${level}_part plain_part ${${tool}})
  endforeach()
endforeach()
sanitized_program(leak_O2 none_O2_part plain_part -fsanitize=leak)
# The linker keeps the first copy of each template, which is here the one without ASan.
sanitized_program(address_mixed plain_part address_O0_part ${address})

sanitized_objects(address_containers_part "containers.cpp;threads.cpp" -O0 ${address})
sanitized_program(address_containers address_containers_part plain_part ${address})
sanitized_objects(thread_debug_part threads.cpp -O0 ${thread})
sanitized_program(thread_debug thread_debug_part plain_part ${thread})
# With debug off no lock of the tracker's can stand in for one that is missing.
add_executable(thread_release threads.cpp plain.cpp)
target_compile_options(thread_release PRIVATE ${debug_information} -O1 ${thread})
target_include_directories(thread_release PRIVATE ..)
target_link_libraries(thread_release PRIVATE tenure::release ${thread})
add_dependencies(sanitizers thread_release)
set_target_properties(thread_debug_part thread_release PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
