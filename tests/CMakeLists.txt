find_package(GTest CONFIG REQUIRED)
include(GoogleTest)
# Tests often create objects only to fill a pool, and some let a pointer escape on purpose.
add_compile_options(-Wno-unused-result $<$<CXX_COMPILER_ID:Clang>:-Wno-dangling>)
# The system's own comes first, since that is where a distribution's python3-* packages are.
find_program(TENURE_PYTHON python3 HINTS /usr/bin REQUIRED)

add_library(test_support STATIC support/sandbox.cpp)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(test_support PRIVATE LEAKREPORT_DIR="$<TARGET_FILE_DIR:leakreport>")
target_link_libraries(test_support PUBLIC GTest::gmock_main tenure::release)
add_dependencies(test_support leakreport)

# A GoogleTest program, whose tests are named after it.
function(tenure_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK;DEFINE")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE test_support ${arg_LINK})
  target_compile_definitions(${name} PRIVATE ${arg_DEFINE})
  gtest_discover_tests(${name} TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       DISCOVERY_TIMEOUT 120)
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH directory)
  add_subdirectory(${directory})
endforeach()
