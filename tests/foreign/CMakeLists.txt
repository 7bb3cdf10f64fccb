find_package(nlohmann_json CONFIG REQUIRED)

foreach(mode release debug)
  tenure_test(wrappers_${mode} SOURCES wrappers_test.cpp LINK tenure::${mode})
endforeach()

tenure_test(foreign SOURCES foreign_test.cpp LINK nlohmann_json::nlohmann_json
            DEFINE PROGRAMS="${CMAKE_CURRENT_BINARY_DIR}" SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/programs.cpp")
set(address -fsanitize=address,undefined -fno-sanitize-recover=all)
set(thread -fsanitize=thread)
foreach(build plain address thread)
  add_executable(foreign_${build} programs.cpp)
  target_compile_options(foreign_${build} PRIVATE -g ${${build}})
  target_include_directories(foreign_${build} PRIVATE ..)
  target_link_libraries(foreign_${build} PRIVATE tenure::debug ${${build}})
  add_dependencies(foreign foreign_${build})
endforeach()
target_compile_definitions(foreign_plain PRIVATE REPLACES_NEW)

# One C program, compiled in both modes and linked together.
enable_language(C)
add_library(foreign_release_half OBJECT ../install/c_consumer/consumer.c)
target_compile_definitions(foreign_release_half PRIVATE main=release_main)
target_link_libraries(foreign_release_half PRIVATE tenure::release)
add_executable(foreign_mixed ../install/c_consumer/consumer.c)
target_link_libraries(foreign_mixed PRIVATE foreign_release_half tenure::debug)
set_target_properties(foreign_release_half foreign_mixed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(foreign foreign_mixed)
