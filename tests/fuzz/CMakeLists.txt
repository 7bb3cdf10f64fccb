set(source ${CMAKE_CURRENT_SOURCE_DIR}/planted.cpp)

# libFuzzer comes with clang, whichever compiler builds the rest.
find_program(TENURE_CLANG clang++)
if(TENURE_CLANG AND TENURE_SHARED)
  set(fuzzer ${CMAKE_CURRENT_BINARY_DIR}/planted)
  add_custom_command(OUTPUT ${fuzzer} DEPENDS ${source} tenure_runtime DEPFILE ${fuzzer}.d VERBATIM
    COMMAND ${TENURE_CLANG} -std=c++20 -g1 -DTENURE_DEBUG=1 -I${PROJECT_SOURCE_DIR}/include
            -fsanitize=address,undefined,fuzzer -fno-sanitize-recover=all -MD -MF ${fuzzer}.d
            ${source} $<TARGET_FILE:tenure_runtime> -Wl,-rpath,$<TARGET_FILE_DIR:tenure_runtime>
            -o ${fuzzer})
endif()

tenure_test(fuzz_test SOURCES fuzz_test.cpp ${fuzzer} DEFINE PLANTED_FUZZER="${fuzzer}"
  PLANTED_SOURCE="${source}" CORPUS="${PROJECT_SOURCE_DIR}/fuzz/corpus")
