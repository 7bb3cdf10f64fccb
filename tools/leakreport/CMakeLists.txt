add_subdirectory(page)

# All but the command line, so that a fuzzer can call it.
add_library(tenure_report STATIC
  compare.cpp examine.cpp holders.cpp merge.cpp resolver.cpp suppressions.cpp words.cpp
  formats/baseline.cpp formats/folded.cpp formats/html.cpp formats/json.cpp formats/junit.cpp
  formats/sarif.cpp formats/source_file.cpp formats/text.cpp)
tenure_internal(tenure_report)
target_include_directories(tenure_report PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(tenure_report PUBLIC TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(tenure_report
  PUBLIC tenure_analysis PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)

add_executable(leakreport arguments.cpp main.cpp)
tenure_internal(leakreport)
target_link_libraries(leakreport PRIVATE tenure_report CLI11::CLI11)
# It runs once, and takes three times as long to compile with optimisation.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
