#!/usr/bin/env bash
# Plants the bugs of mutants.sh one at a time in a copy of the sources, and checks that fuzzing from
# an empty corpus finds each in time. An argument chooses the bugs whose names contain it.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source fuzz/common.sh

limit=60 # seconds of CPU, so that a busy machine gives the same answer
wanted=${1-}
planted=0 missed=0

rm -rf build/mutate
mkdir -p build/mutate
cp -r CMakeLists.txt cmake examples fuzz include src tools build/mutate
cd build/mutate
build build debug release

# fuzz TARGET SECONDS
fuzz() {
  # shellcheck disable=SC2046
  (
    ulimit -t "$2"
    "build/fuzz/fuzz_$1" $(options_of "$1") -seed=1 -exact_artifact_path=finding || true
  ) >log 2>&1
}

# The same, and succeeds if it finds something. It leaves the files `log` and `seconds`.
hunt() {
  local TIMEFORMAT='%U %S'
  rm -f finding
  { time fuzz "$@"; } 2>seconds
  [[ -e finding ]]
}

# mutant NAME TARGET FILE OLD NEW
mutant() {
  [[ $1 == *"$wanted"* ]] || return 0
  local text unit=$3 seconds=missed cause=
  text=$(<"$3")
  if [[ $text != *"$4"* ]]; then
    echo "mutants.sh is out of date: $3 no longer has: $4" >&2
    exit 2
  fi
  # A header keeps its date, so that only the file that makes the pools is compiled again.
  if [[ $3 == include/* ]]; then unit=fuzz/model/subjects.cpp; fi
  cp -p "$3" original
  printf '%s\n' "${text/"$4"/"$5"}" >"$3"
  touch -r original "$3"
  touch "$unit"
  build build "$2" 2>log || { cat log >&2 && exit 2; }
  planted=$((planted + 1))
  if hunt "$2" $limit; then
    seconds=$(awk '{printf "%.1f", $1 + $2}' seconds)
    cause=$(sed -nE 's/.*(disproved|ERROR: [A-Za-z]*Sanitizer|runtime error|tenure: ERROR|ERROR: libFuzzer): //; T
                     s/ (on|in pool) .*//; p; q' log)
  else
    missed=$((missed + 1))
  fi
  echo "| $1 | \`$2\` | $seconds | $cause |"
  cp -p original "$3"
  touch "$unit"
}

# Whatever the fuzzers found without a planted bug would pass for every one of them.
for target in debug release; do
  if hunt $target 10; then
    cat log >&2
    echo "fuzz_$target fails on the sources as they are" >&2
    exit 2
  fi
done

echo '| planted bug | target | CPU seconds | what failed |'
echo '|---|---|---|---|'
# shellcheck source=/dev/null
source fuzz/mutants.sh
echo "Found $((planted - missed)) of $planted."
((planted > 0 && missed == 0))
