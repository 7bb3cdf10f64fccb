# The readers that check these formats are Python's, or are driven from it, and so are the tests.
add_executable(exported exported.cpp)
target_compile_options(exported PRIVATE -g)
target_link_libraries(exported PRIVATE tenure::debug)

foreach(name folded inert json junit page page_types sarif sarif_schema)
  add_test(NAME exports.${name} COMMAND ${TENURE_PYTHON} -B -m unittest -v ${name}_test
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(exports.${name} PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "LEAKREPORT=$<TARGET_FILE:leakreport>;EXPORTED=$<TARGET_FILE:exported>")
endforeach()
