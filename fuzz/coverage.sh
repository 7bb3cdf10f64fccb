#!/usr/bin/env bash
# Which lines of the containers and the slot table the corpora of their three targets reach.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source fuzz/common.sh

out=build/coverage
flags='-fprofile-instr-generate -fcoverage-mapping' build $out debug release load
for target in debug release load; do
  mkdir -p "build/fuzz/corpus/$target"
  LLVM_PROFILE_FILE=$out/$target.raw "$out/fuzz/fuzz_$target" -runs=0 -verbosity=0 \
    "build/fuzz/corpus/$target" "fuzz/corpus/$target"
  llvm-profdata merge "$out/$target.raw" -o "$out/$target.profile"
  llvm-cov export -format=lcov -instr-profile="$out/$target.profile" "$out/fuzz/fuzz_$target" \
    >"$out/$target.lcov"
done

# A line counts if any of them reaches it. Files are chosen here, as llvm-cov would not know them by
# the paths that a compiler cache records.
awk -F '[:,]' '
  /^SF:/ {
    file = $2
    wanted = sub(/.*include\/tenure\//, "", file) &&
             file ~ /^(detail\/.*|archive|handle|handle_map|lease|.*pool|ref|save)\.h/
  }
  /^DA:/ && wanted { hits[file, $2] += $3; if (!seen[file, $2]++) lines[file] = lines[file] " " $2 }
  END {
    for (file in lines) {
      count = split(lines[file], numbers, " ")
      reached = 0; rest = ""
      for (i = 1; i <= count; ++i) if (hits[file, numbers[i]]) ++reached; else rest = rest " " numbers[i]
      printf "%-30s %4d of %4d %s\n", file, reached, count, rest ? " not" rest : "" | "sort"
      all += count; all_reached += reached
    }
    close("sort")
    printf "%d of %d lines: %.1f%%\n", all_reached, all, 100 * all_reached / all
    exit all_reached < 0.95 * all
  }' $out/{debug,release,load}.lcov
