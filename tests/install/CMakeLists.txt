if(TENURE_INSTALL)
  tenure_test(ways_in SOURCES ways_in_test.cpp
              DEFINE BUILD_DIR="${PROJECT_BINARY_DIR}" SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                     COMPILER="${CMAKE_CXX_COMPILER}")
  add_dependencies(ways_in tenure_runtime)
endif()
