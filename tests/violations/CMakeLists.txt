# Stacks come from frame pointers and debug information, both of which optimisation changes.
foreach(level O0 O2)
  add_executable(faults_${level} faults.cpp)
  target_compile_options(faults_${level} PRIVATE -${level} -g1)
  target_include_directories(faults_${level} PRIVATE ..)
  target_link_libraries(faults_${level} PRIVATE tenure::debug)
endforeach()

tenure_test(violations SOURCES violations_test.cpp LINK tenure::debug
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}" FAULTS="${CMAKE_CURRENT_SOURCE_DIR}/faults.cpp")
set_target_properties(faults_O2 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(violations faults_O0 faults_O2)
