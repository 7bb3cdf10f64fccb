# Stands in for Abseil's sources, which the tests have no copy of: a static library under Abseil's
# names, which passes the work on to the installed Abseil.
find_package(PkgConfig REQUIRED)
file(READ ${CMAKE_SOURCE_DIR}/../tenure/src/CMakeLists.txt runtime)
string(REGEX MATCHALL "absl::[a-z_]+" targets "${runtime}")
list(REMOVE_DUPLICATES targets)
string(REPLACE "::" "_" modules "${targets}")
pkg_check_modules(installed REQUIRED ${modules})

add_library(stand_in STATIC ${CMAKE_SOURCE_DIR}/unrelated.cpp)
target_link_libraries(stand_in PUBLIC ${installed_LINK_LIBRARIES})
foreach(target IN LISTS targets)
  add_library(${target} ALIAS stand_in)
endforeach()
