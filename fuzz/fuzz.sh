#!/usr/bin/env bash
# Fuzzes one target, or all side by side, on every core. The corpus stays in build/fuzz/corpus.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=/dev/null
source fuzz/common.sh

if [[ $# -gt 2 || ! ${1-} =~ ^[1-9][0-9]*$ || ($# == 2 && " ${targets[*]} " != *" $2 "*) ]]; then
  echo "usage: ./dev fuzz SECONDS [TARGET], where TARGET is one of: ${targets[*]}" >&2
  exit 2
fi
if (($# == 2)); then targets=("$2"); fi
build build/fuzz "${targets[@]}"

declare -A logs # by process
trap 'kill "${!logs[@]}" 2>/dev/null || true' EXIT
jobs=$(($(nproc) > ${#targets[@]} ? $(nproc) : ${#targets[@]}))
for ((job = 0; job < jobs; ++job)); do
  target=${targets[job % ${#targets[@]}]}
  log=build/fuzz/logs/$target-$job.log
  mkdir -p "build/fuzz/corpus/$target" build/fuzz/findings build/fuzz/logs
  # shellcheck disable=SC2046
  "build/fuzz/fuzz/fuzz_$target" $(options_of "$target") -max_total_time="$1" -timeout=60 \
    -artifact_prefix="build/fuzz/findings/$target-" \
    "build/fuzz/corpus/$target" "fuzz/corpus/$target" >"$log" 2>&1 &
  logs[$!]=$log
done
echo "Fuzzing ${targets[*]} for $1 s, in $jobs processes" >&2

while ((${#logs[@]})); do
  status=0
  wait -n -p process "${!logs[@]}" || status=$?
  log=${logs[$process]}
  unset "logs[$process]"
  if ((status != 0)); then
    grep -Ev $'^#[0-9]+\t|NEW_FUNC' "$log" >&2
    echo "A finding. To see it again, pass its file to build/fuzz/fuzz/fuzz_$(basename "${log%-*}")" >&2
    exit 1
  fi
  printf '%-12s %s\n' "$(basename "$log" .log)" "$(grep -E $'^#[0-9]+\tDONE' "$log")"
done
echo "No findings."
