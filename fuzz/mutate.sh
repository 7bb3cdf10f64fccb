#!/usr/bin/env bash
# Plants the bugs of mutants.sh in a copy of the sources, each behind a switch so that one build
# serves all. It switches them on one at a time, and checks that fuzzing from an empty corpus finds
# each in time. An argument chooses the bugs whose names contain it.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source fuzz/common.sh

limit=60 # seconds of CPU, so that a busy machine gives the same answer
wanted=${1-}
names=() hunters=() missed=0

rm -rf build/mutate
mkdir -p build/mutate
cp -r CMakeLists.txt cmake examples fuzz include src tools build/mutate
cd build/mutate

# mutant NAME TARGET FILE OLD NEW
mutant() {
  [[ $1 == *"$wanted"* ]] || return 0
  local text
  text=$(<"$3")
  if [[ $text != *"$4"* ]]; then
    echo "mutants.sh is out of date: $3 no longer has: $4" >&2
    exit 2
  fi
  printf '%s\n' "${text/"$4"/"${5//BUG/(planted_bug == ${#names[@]})}"}" >"$3"
  names+=("$1") hunters+=("$2")
}

# fuzz TARGET SECONDS BUG
fuzz() {
  # shellcheck disable=SC2046
  (
    ulimit -t "$2"
    PLANTED_BUG=$3 "build/fuzz/fuzz_$1" $(options_of "$1") -seed=1 -exact_artifact_path=finding || true
  ) >log 2>&1
}

# The same, and succeeds if it finds something. It leaves the files `log` and `seconds`.
hunt() {
  local TIMEFORMAT='%U %S'
  rm -f finding
  { time fuzz "$@"; } 2>seconds
  [[ -e finding ]]
}

# shellcheck source=/dev/null
source fuzz/mutants.sh
if ((${#names[@]} == 0)); then
  echo "No bug has \"$wanted\" in its name." >&2
  exit 2
fi
printf '%s\n' '#include <cstdlib>' \
  'inline const int planted_bug = std::atoi(std::getenv("PLANTED_BUG"));' >planted.hpp
mapfile -t needed < <(printf '%s\n' "${hunters[@]}" | sort -u)
flags+=" -w -include \"$PWD/planted.hpp\""
build build "${needed[@]}"

# Whatever the fuzzers found without a planted bug would pass for every one of them.
for target in "${needed[@]}"; do
  if hunt "$target" 10 -1; then
    cat log >&2
    echo "fuzz_$target fails on the sources as they are" >&2
    exit 2
  fi
done

echo '| planted bug | target | CPU seconds | what failed |'
echo '|---|---|---|---|'
for bug in "${!names[@]}"; do
  seconds=missed cause=
  if hunt "${hunters[bug]}" $limit "$bug"; then
    seconds=$(awk '{printf "%.1f", $1 + $2}' seconds)
    cause=$(sed -nE 's/.*(disproved|ERROR: [A-Za-z]*Sanitizer|runtime error|tenure: ERROR|ERROR: libFuzzer): //; T
                     s/ (on|in pool) .*//; p; q' log)
  else
    missed=$((missed + 1))
  fi
  echo "| ${names[bug]} | \`${hunters[bug]}\` | $seconds | $cause |"
done
echo "Found $((${#names[@]} - missed)) of ${#names[@]}."
((missed == 0))
