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

file(GLOB platform_sources CONFIGURE_DEPENDS platform/${TENURE_PLATFORM}/*.cpp)
if(TENURE_PLATFORM STREQUAL "linux")
  list(APPEND platform_sources symbols/elf_binary.cpp)
  set(platform_libraries PkgConfig::libdw ${CMAKE_DL_LIBS})
  # Its threads and signal handlers outlive a plugin that brought it in, and an Abseil that is
  # linked into it stays private.
  set(shared_options LINKER:-z,nodelete LINKER:-Bsymbolic-functions LINKER:--exclude-libs,ALL)
elseif(TENURE_PLATFORM MATCHES "^(windows|portable)$")
  list(APPEND platform_sources platform/no_sanitizers.cpp symbols/no_elf.cpp)
  set(platform_libraries $<$<STREQUAL:${TENURE_PLATFORM},windows>:ntdll>)
  set(shared_options "")
else()
  message(FATAL_ERROR "TENURE_PLATFORM is ${TENURE_PLATFORM}, not linux, windows or portable.")
endif()
list(APPEND platform_libraries Threads::Threads)

# The runtime's records are read as they change, which is a race to ThreadSanitizer.
set(runtime_options -fno-omit-frame-pointer -fno-sanitize=thread)

# What the runtime and leakreport both stand on.
add_library(tenure_base OBJECT ${platform_sources}
  symbols/location.cpp symbols/pe_binary.cpp symbols/printable.cpp symbols/symbolizer.cpp)
tenure_internal(tenure_base)
target_compile_options(tenure_base PRIVATE ${runtime_options})
target_link_libraries(tenure_base PRIVATE ${platform_libraries})

if(TENURE_SHARED)
  add_library(tenure_runtime SHARED)
  target_link_options(tenure_runtime PRIVATE ${shared_options})
else()
  add_library(tenure_runtime STATIC)
endif()
file(GLOB sources CONFIGURE_DEPENDS foreign/*.cpp tracker/*.cpp violations/*.cpp)
target_sources(tenure_runtime PRIVATE $<TARGET_OBJECTS:tenure_base> capture/writer.cpp ${sources})
tenure_internal(tenure_runtime)
target_compile_definitions(tenure_runtime PRIVATE TENURE_DEBUG=1)
target_compile_options(tenure_runtime PRIVATE ${runtime_options})
target_link_libraries(tenure_runtime PRIVATE absl::time ZLIB::ZLIB ${platform_libraries})
# The gdb script reads the records through the types that these files describe.
set_source_files_properties(tracker/pools.cpp tracker/records.cpp PROPERTIES
  COMPILE_OPTIONS "-g2;$<$<CXX_COMPILER_ID:Clang>:-fstandalone-debug>")
# With -g1 clang would leave out the namespaces, by which the gdb script steps over the runtime.
target_compile_options(tenure_runtime PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fdebug-info-for-profiling>)
set_target_properties(tenure_runtime PROPERTIES
  OUTPUT_NAME tenure-runtime SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

file(GLOB sources CONFIGURE_DEPENDS analysis/*.cpp)
add_library(tenure_analysis STATIC $<TARGET_OBJECTS:tenure_base> capture/reader.cpp ${sources})
tenure_internal(tenure_analysis)
target_link_libraries(tenure_analysis PRIVATE ZLIB::ZLIB ${platform_libraries})
