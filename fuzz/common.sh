# shellcheck shell=bash
# What the scripts beside this one share. They run from the top of a source tree.

# shellcheck disable=SC2034
targets=(debug release load capture options arena foreign)
# Tracing comparisons costs more than it gives where there are no magic numbers to guess.
flags='-O1 -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all'
flags+=' -fno-sanitize-coverage=trace-cmp -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION'
export UBSAN_OPTIONS=${UBSAN_OPTIONS-print_stacktrace=1}

# [flags=...] build DIRECTORY TARGET...
build() {
  local programs=("${@:2}")
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_CXX_FLAGS="-g1 $flags" -DLIB_FUZZING_ENGINE=-fsanitize=fuzzer \
    -DTENURE_FUZZERS=ON -DTENURE_SHARED=OFF -DTENURE_INSTALL=OFF >/dev/null
  cmake --build "$1" --parallel "$(nproc)" --target "${programs[@]/#/fuzz_}" >&2
}

# Prints libFuzzer's options for a target. A few bytes make many calls, so inputs can be short. The
# tracker's records outlast an input, which would start a slow search for leaks after most of them;
# the search at exit remains. With so many rare features, the entropic schedule takes half the time.
options_of() {
  case $1 in
  capture) echo -max_len=12288 ;;
  options) echo -max_len=256 ;;
  *) echo -max_len=192 -len_control=0 -detect_leaks=0 -entropic=0 ;;
  esac
}
