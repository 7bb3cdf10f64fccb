# The readers that check these formats are Python's, or are driven from it, and so are the tests.
add_executable(exported exported.cpp)
target_compile_options(exported PRIVATE -g)
target_link_libraries(exported PRIVATE tenure::debug)

# The system's own comes first, since that is where a distribution's python3-* packages are.
find_program(TENURE_PYTHON python3 HINTS /usr/bin)
if(NOT TENURE_PYTHON)
  message(WARNING "Python 3 was not found, so the tests of the exports are skipped.")
  return()
endif()

foreach(name folded inert json junit page page_types sarif sarif_schema)
  add_test(NAME exports.${name} COMMAND ${TENURE_PYTHON} -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(exports.${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
    ENVIRONMENT "LEAKREPORT=$<TARGET_FILE:leakreport>;EXPORTED=$<TARGET_FILE:exported>")
endforeach()
