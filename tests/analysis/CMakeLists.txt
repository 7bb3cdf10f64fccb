find_package(nlohmann_json CONFIG REQUIRED)

add_executable(simulation simulation.cpp pattern_scenarios.cpp story_scenarios.cpp held_out_scenarios.cpp)
target_link_libraries(simulation PRIVATE tenure::debug)
# Scenarios count in int, and index containers with it.
target_compile_options(simulation PRIVATE -Wno-sign-conversion)
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O2)

tenure_test(scenarios SOURCES scenarios_test.cpp LINK nlohmann_json::nlohmann_json
            DEFINE SIMULATION="$<TARGET_FILE:simulation>")
add_dependencies(scenarios simulation)
