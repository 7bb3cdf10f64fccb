find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(subject subject.cpp)
target_compile_options(subject PRIVATE -g)
target_link_libraries(subject PRIVATE tenure::debug)

tenure_test(cli
  SOURCES check_test.cpp findings_test.cpp usage_test.cpp
  LINK tenure_analysis nlohmann_json::nlohmann_json ZLIB::ZLIB
  DEFINE SUBJECT="$<TARGET_FILE:subject>" SUBJECT_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/subject.cpp")
add_dependencies(cli subject)
