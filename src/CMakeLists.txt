# Code that is optimised whatever the build type, and exports only what it marks.
function(tenure_internal target)
  target_compile_options(${target} PRIVATE -O2 -fexceptions -frtti)
  # Valgrind before 3.20 gives up on clang's DWARF 5.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdebug-default-version=4>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${target} PRIVATE tenure_release absl::flat_hash_map absl::strings absl::str_format)
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

add_library(tenure_symbols OBJECT
  symbols/dwarf_symbolizer.cpp symbols/location.cpp symbols/printable.cpp)
tenure_internal(tenure_symbols)
target_link_libraries(tenure_symbols PRIVATE PkgConfig::libdw)

if(TENURE_SHARED)
  add_library(tenure_runtime SHARED)
  # Its threads and signal handlers outlive a plugin that brought it in.
  target_link_options(tenure_runtime PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
else()
  add_library(tenure_runtime STATIC)
endif()
file(GLOB sources CONFIGURE_DEPENDS foreign/*.cpp tracker/*.cpp)
target_sources(tenure_runtime PRIVATE $<TARGET_OBJECTS:tenure_symbols> capture/writer.cpp ${sources}
  platform/linux_process.cpp platform/posix_files.cpp platform/posix_signals.cpp
  platform/sanitizers.cpp)
tenure_internal(tenure_runtime)
target_compile_definitions(tenure_runtime PRIVATE TENURE_DEBUG=1)
# The writer reads records as they change, which is a race to ThreadSanitizer.
target_compile_options(tenure_runtime PRIVATE -fno-omit-frame-pointer -fno-sanitize=thread)
target_link_libraries(tenure_runtime PRIVATE absl::time PkgConfig::libdw Threads::Threads ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_target_properties(tenure_runtime PROPERTIES
  OUTPUT_NAME tenure-runtime SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

file(GLOB sources CONFIGURE_DEPENDS analysis/*.cpp)
add_library(tenure_analysis STATIC $<TARGET_OBJECTS:tenure_symbols> capture/reader.cpp ${sources})
tenure_internal(tenure_analysis)
target_link_libraries(tenure_analysis PRIVATE PkgConfig::libdw ZLIB::ZLIB)
