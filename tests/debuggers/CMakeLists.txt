foreach(mode debug release)
  add_executable(debuggee_${mode} debuggee.cpp)
  target_compile_options(debuggee_${mode} PRIVATE -O0 -g2)
  target_link_libraries(debuggee_${mode} PRIVATE tenure::${mode})
endforeach()

foreach(name gdb warnings)
  add_test(NAME debuggers.${name} COMMAND ${TENURE_PYTHON} -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(debuggers.${name} PROPERTIES ENVIRONMENT
    "BUILD=${PROJECT_BINARY_DIR};DEBUG=$<TARGET_FILE:debuggee_debug>;RELEASE=$<TARGET_FILE:debuggee_release>")
endforeach()
