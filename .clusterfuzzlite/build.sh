#!/usr/bin/env bash
# Builds the fuzz targets into $OUT, with the $CXX, $CXXFLAGS and $LIB_FUZZING_ENGINE that are given.
set -euo pipefail
# shellcheck source=/dev/null
source fuzz/common.sh

# Abseil is C++, so it must have the same standard library and sanitizer as the targets.
cmake -S "$SRC/abseil-cpp" -B "$WORK/abseil" -G Ninja -DCMAKE_CXX_STANDARD=20 \
  -DABSL_PROPAGATE_CXX_STD=ON -DBUILD_TESTING=OFF -DCMAKE_INSTALL_PREFIX="$WORK/prefix"
cmake --build "$WORK/abseil" --target install

# The machines that run the targets have none of the libraries, so only their archives may be found.
echo 'set(CMAKE_FIND_LIBRARY_SUFFIXES .a)' >"$WORK/static.cmake"
cmake -S . -B "$WORK/tenure" -G Ninja -DTENURE_FUZZERS=ON -DTENURE_SHARED=OFF -DTENURE_INSTALL=OFF \
  -DCMAKE_PREFIX_PATH="$WORK/prefix" -DCMAKE_PROJECT_INCLUDE="$WORK/static.cmake" \
  -DPKG_CONFIG_ARGN=--static
cmake --build "$WORK/tenure" --target fuzzers

for corpus in fuzz/corpus/*; do
  target=${corpus##*/}
  cp "$WORK/tenure/fuzz/fuzz_$target" "$OUT"
  zip -qj "$OUT/fuzz_${target}_seed_corpus.zip" "$corpus"/*
  { echo '[libfuzzer]' && options_of "$target" | tr ' ' '\n' | sed 's/^-//'; } >"$OUT/fuzz_$target.options"
done
