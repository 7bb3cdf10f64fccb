#!/usr/bin/env bash
# Compiles the public headers with every compiler and standard library, in both modes, with warnings
# as errors. ./dev runs this, and gives it `need`.
set -euo pipefail
cd "$(dirname "$0")/../.."
need clang-14 clang-19 libc++-19-dev libc++abi-19-dev g++-12 g++-mingw-w64-x86-64-posix

here=tests/platforms
work=build/headers
mkdir -p $work
headers=(include/tenure/*.h*)
warnings=(-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -Iinclude -Itests)

printf '#include "%s"\n' "${headers[@]#include/}" >$work/tenure.hpp
# The standard headers that are used, which may have all the extensions and macros they like.
grep -rhE '^#include <[a-z_]+(\.h)?>' include $here/programs/every_call.cpp | sort -u >$work/std.hpp
grep -rhoE '\b__(builtin|atomic|sync)_\w+' include | sort -u | sed 's/^/#pragma GCC poison /' \
  >$work/no_builtins.hpp

# check COMPILER OPTION...
check() {
  echo "$mode: $*"
  "$1" -std=c++20 "$mode" "${warnings[@]}" "${@:2}" -include $work/tenure.hpp \
    $here/programs/every_call.cpp
}

for mode in -DTENURE_DEBUG=1 -UTENURE_DEBUG; do
  # g++ finds some faults only as it optimises.
  check g++-12 -O2 -S -o /dev/null
  check g++-12 -fsyntax-only -fno-exceptions -fno-rtti
  check clang++-14 -fsyntax-only
  check clang++-19 -fsyntax-only
  check clang++-19 -fsyntax-only -stdlib=libc++
  check x86_64-w64-mingw32-g++-posix -fsyntax-only -include $work/std.hpp \
    -include $here/after_windows.hpp
  # C99 has no standard way to mark the parameters of tenure.h's empty functions as unused.
  check clang++-19 -fsyntax-only -stdlib=libc++ -Wgnu -Wno-unused-parameter -include $work/std.hpp \
    -include support/programs.hpp -include $here/standard_only.hpp -include $work/no_builtins.hpp

  for compiler in gcc-12 clang-14 clang-19 x86_64-w64-mingw32-gcc-posix; do
    echo "$mode: $compiler, as C99"
    $compiler -std=c99 "$mode" "${warnings[@]}" -fsyntax-only $here/programs/from_c.c
  done

  # libc++ has fewer headers that come along with others.
  echo "$mode: each header alone"
  for header in "${headers[@]}"; do
    clang++-19 -std=c++20 -stdlib=libc++ -D_LIBCPP_REMOVE_TRANSITIVE_INCLUDES "$mode" \
      "${warnings[@]}" -fsyntax-only -include "$header" -x c++ /dev/null
  done
done
