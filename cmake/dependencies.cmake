# The libraries that the runtime and leakreport use. The targets that are found here are seen by all
# of tenure's folders, and not by a parent project.
include(FetchContent)

# Provides `target`: the parent project's, else an installed one, else with TENURE_FETCH a download.
function(tenure_provide package target repository tag)
  if(NOT TARGET ${target})
    find_package(${package} CONFIG QUIET)
  endif()
  if(TARGET ${target})
    return()
  endif()
  if(NOT TENURE_FETCH)
    message(FATAL_ERROR "tenure needs ${package}, which was not found. Install it, or fetch it with "
                        "-DTENURE_FETCH=ON, or take only tenure's headers with -DTENURE_RUNTIME=OFF.")
  endif()

  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # so that these variables set its options
  set(ABSL_PROPAGATE_CXX_STD ON)
  if(TENURE_INSTALL AND DEFINED TENURE_SHARED AND NOT TENURE_SHARED)
    set(ABSL_ENABLE_INSTALL ON)  # programs link it beside a static runtime
  endif()
  set(BUILD_SHARED_LIBS OFF)
  set(BUILD_TESTING OFF)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON)
  FetchContent_MakeAvailable(${package})
  if(NOT ABSL_ENABLE_INSTALL)  # build only the parts that are linked
    FetchContent_GetProperties(${package} SOURCE_DIR sources)
    set_property(DIRECTORY ${sources} PROPERTY EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
if(TENURE_PLATFORM STREQUAL "linux")
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(libdw REQUIRED IMPORTED_TARGET libdw)
endif()

tenure_provide(absl absl::strings https://github.com/abseil/abseil-cpp.git 20220623.1)
if(TENURE_LEAKREPORT)
  tenure_provide(CLI11 CLI11::CLI11 https://github.com/CLIUtils/CLI11.git v2.1.2)
  tenure_provide(nlohmann_json nlohmann_json::nlohmann_json https://github.com/nlohmann/json.git v3.11.2)
endif()

# A shared library cannot take in a parent's static Abseil unless that is position-independent.
get_target_property(abseil_type absl::strings TYPE)
get_target_property(abseil_is_imported absl::strings IMPORTED)
get_target_property(abseil_is_pic absl::strings POSITION_INDEPENDENT_CODE)
set(abseil_can_be_shared ON)
if(abseil_type STREQUAL STATIC_LIBRARY AND NOT abseil_is_imported AND NOT abseil_is_pic AND NOT WIN32)
  set(abseil_can_be_shared OFF)
  message(STATUS "tenure: this Abseil lacks POSITION_INDEPENDENT_CODE, so TENURE_SHARED defaults to OFF")
endif()
