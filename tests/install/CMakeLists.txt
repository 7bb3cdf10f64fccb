if(TENURE_INSTALL)
  tenure_test(installed SOURCES install_test.cpp
              DEFINE BUILD_DIR="${PROJECT_BINARY_DIR}" CONSUMERS="${CMAKE_CURRENT_SOURCE_DIR}")
  add_dependencies(installed tenure_runtime)
endif()
