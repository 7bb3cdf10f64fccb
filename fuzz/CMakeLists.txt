# As OSS-Fuzz has it, the sanitizers and the coverage come from CXXFLAGS, for the whole build.
set(LIB_FUZZING_ENGINE "$ENV{LIB_FUZZING_ENGINE}" CACHE STRING
    "What to link the fuzz targets with, such as -fsanitize=fuzzer; without it they only replay")

if(LIB_FUZZING_ENGINE)
  set(engine ${LIB_FUZZING_ENGINE})
else()
  add_library(fuzz_replay OBJECT replay.cpp)
  target_compile_features(fuzz_replay PRIVATE cxx_std_20)
  set(engine fuzz_replay)
endif()

add_custom_target(fuzzers)

# The program fuzz_<name>, and a test that replays corpus/<name>.
function(tenure_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINK")
  add_executable(fuzz_${name} ${arg_SOURCES})
  target_include_directories(fuzz_${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE ${engine} tenure::release ${arg_LINK})
  add_dependencies(fuzzers fuzz_${name})
  file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
  add_test(NAME fuzz.replay.${name} COMMAND fuzz_${name} ${corpus})
endfunction()

set(model access audit callbacks creating destroying last_words memory model refs shadow storage
          subjects)
list(TRANSFORM model REPLACE .+ model/\\0.cpp)
tenure_fuzzer(debug SOURCES ${model} LINK tenure::debug)
tenure_fuzzer(release SOURCES ${model})
tenure_fuzzer(load SOURCES load.cpp LINK tenure::debug)

tenure_fuzzer(capture SOURCES capture.cpp LINK tenure_report ZLIB::ZLIB)

# The runtime does not export its parser.
tenure_fuzzer(options LINK absl::strings absl::str_format SOURCES options.cpp
  ${PROJECT_SOURCE_DIR}/src/tracker/options.cpp ${PROJECT_SOURCE_DIR}/src/symbols/printable.cpp)

set(game ${PROJECT_SOURCE_DIR}/examples/arena)
tenure_fuzzer(arena SOURCES arena.cpp ${game}/world.cpp LINK tenure::debug)
target_include_directories(fuzz_arena PRIVATE ${game})

tenure_fuzzer(foreign SOURCES foreign.cpp LINK tenure::debug)
