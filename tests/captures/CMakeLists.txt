tenure_test(captures SOURCES saving_test.cpp stacks_test.cpp scopes_test.cpp
            LINK tenure::debug tenure_analysis
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}" SOURCES="${CMAKE_CURRENT_SOURCE_DIR}")

function(captured target)
  target_compile_options(${target} PRIVATE ${ARGN})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE tenure::debug)
  add_dependencies(captures ${target})
endfunction()

add_executable(game contents.cpp endings.cpp)
captured(game -O0 -g1)

foreach(name cat dog)
  add_library(${name} MODULE plugin.cpp)
  captured(${name} -O0 -g1 -DSPAWN=spawn_${name} -fvisibility=hidden)
endforeach()

add_library(debug_off MODULE plugin.cpp)
target_compile_definitions(debug_off PRIVATE SPAWN=spawn)
target_include_directories(debug_off PRIVATE ..)
target_link_libraries(debug_off PRIVATE tenure::release)
add_dependencies(captures debug_off)

add_library(no_frame_pointer OBJECT no_frame_pointer.cpp)
target_compile_options(no_frame_pointer PRIVATE -O2 -fomit-frame-pointer -g0)

function(stacks_program name)
  add_executable(stacks_${name} stacks.cpp $<TARGET_OBJECTS:no_frame_pointer>)
  captured(stacks_${name} ${ARGN})
endfunction()
stacks_program(O0 -O0 -g)
stacks_program(O2 -O2 -g)
stacks_program(lines_only -O2 -g1)
stacks_program(split -O2 -g -gsplit-dwarf)
stacks_program(no_pie -O2 -gdwarf-4 -fno-pie)
target_link_options(stacks_no_pie PRIVATE -no-pie)
