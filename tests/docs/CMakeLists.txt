add_test(NAME docs.code
         COMMAND ${TENURE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/compile.py ${CMAKE_CXX_COMPILER})
if(TENURE_INSTALL)
  add_test(NAME docs.tutorial
           COMMAND ${TENURE_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/tutorial.py ${PROJECT_BINARY_DIR})
endif()
