find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(ZLIB REQUIRED)
if(NOT TARGET absl::strings)
  find_package(absl CONFIG REQUIRED)
endif()

add_executable(leakreport
  arguments.cpp compare.cpp examine.cpp main.cpp merge.cpp resolver.cpp suppressions.cpp words.cpp
  formats/folded.cpp formats/html.cpp formats/json.cpp formats/junit.cpp formats/sarif.cpp
  formats/text.cpp)
tenure_internal(leakreport)
target_include_directories(leakreport PRIVATE .)
target_compile_definitions(leakreport PRIVATE TENURE_VERSION="${PROJECT_VERSION}")
target_link_libraries(leakreport PRIVATE
  tenure_analysis CLI11::CLI11 nlohmann_json::nlohmann_json ZLIB::ZLIB)
# It runs once, and takes three times as long to compile with optimisation.
set_source_files_properties(arguments.cpp PROPERTIES COMPILE_OPTIONS -O0)
