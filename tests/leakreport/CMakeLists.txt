find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)

add_executable(subject subject.cpp)
target_compile_options(subject PRIVATE -g)
target_link_libraries(subject PRIVATE tenure::debug)

# The second is optimised too, as the tests ask both for the same lines.
add_executable(holding holding.cpp)
add_executable(holding_tsan holding.cpp)
target_compile_options(holding_tsan PRIVATE -O1 -fsanitize=thread)
target_link_options(holding_tsan PRIVATE -fsanitize=thread)
foreach(program holding holding_tsan)
  target_compile_options(${program} PRIVATE -g)
  target_include_directories(${program} PRIVATE ..)
  target_link_libraries(${program} PRIVATE tenure::debug)
endforeach()

tenure_test(cli
  SOURCES check_test.cpp findings_test.cpp holders_test.cpp usage_test.cpp
  LINK tenure_analysis nlohmann_json::nlohmann_json ZLIB::ZLIB
  DEFINE SUBJECT="$<TARGET_FILE:subject>" SUBJECT_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/subject.cpp"
         HOLDING="$<TARGET_FILE:holding>" HOLDING_TSAN="$<TARGET_FILE:holding_tsan>"
         HOLDING_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/holding.cpp")
add_dependencies(cli subject holding holding_tsan)
