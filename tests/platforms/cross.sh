#!/usr/bin/env bash
# Builds tenure for another platform and tests it there. ./dev runs this, and gives it `need`.
set -euo pipefail
cd "$(dirname "$0")/../.."

platform=${1-}
here=$PWD/tests/platforms
work=$PWD/build/cross/$platform
root=$work/root
jobs=${CMAKE_BUILD_PARALLEL_LEVEL-$(nproc)}

# apt ARCHITECTURE ARGUMENT...: apt-get with lists of its own, so that the system needs neither a
# second architecture nor the source packages' lists.
apt() {
  local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::Cache=$work/apt"
    -o "Dir::State::Lists=$work/apt/lists" -o Dir::State::Status=/dev/null
    -o "Dir::Etc::SourceList=$work/apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
    -o "APT::Sandbox::User=$(id -un)")
  mkdir -p "$work/apt/lists/partial"
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI) $(RELEASE) main' 'Origin: Debian' | sort -u |
    sed 's/.*/deb &\ndeb-src &/' >"$work/apt/sources.list"
  apt-get "${options[@]}" update
  apt-get "${options[@]}" "${@:2}"
}

# once STEP: runs the function in a directory of its own, unless it has succeeded before.
once() {
  [[ ! -e $work/$1.done ]] || return 0
  echo "Preparing $1; its log is $work/$1.log" >&2
  rm -rf "${work:?}/$1"
  mkdir -p "$work/$1" "$root"
  (cd "$work/$1" && "$1") >"$work/$1.log" 2>&1
  rm -rf "${work:?}/$1"
  touch "$work/$1.done"
}

# CLI11 and nlohmann/json are only headers, but the host's /usr/include must stay out of sight.
header_libraries() {
  apt amd64 download libcli11-dev nlohmann-json3-dev
  for package in *.deb; do dpkg-deb --extract "$package" "$root"; done
}

arm64_libraries() {
  apt arm64 download libabsl-dev '^libabsl[0-9]+$' libdw-dev libdw1 libelf-dev libelf1 \
    zlib1g-dev zlib1g liblzma-dev liblzma5 libbz2-1.0
  for package in *.deb; do dpkg-deb --extract "$package" "$root"; done
  find "$root" -type l -lname '/*' -printf '%l %p\n' |
    while read -r target link; do ln -sf "$root$target" "$link"; done
}

abseil_source() {
  apt amd64 source --download-only abseil
  mkdir -p "$work/abseil"
  tar -xf abseil_*.orig.tar.gz --strip-components=1 -C "$work/abseil"
}

# MinGW on Windows comes with these two, which tenure asks for symbols. Debian's run on Linux.
binutils() {
  apt amd64 source --download-only binutils
  tar -xf binutils_*.orig.tar.xz --strip-components=1
  ./configure --host=x86_64-w64-mingw32 --disable-{nls,plugins,libctf,werror,dependency-tracking} \
    --with-system-zlib --without-zstd CFLAGS=-O0 LDFLAGS=-s
  make -j "$jobs" MAKEINFO=true all-bfd all-opcodes configure-binutils
  make -j "$jobs" MAKEINFO=true -C binutils addr2line.exe objdump.exe
  install -D -t "$root/bin" binutils/.libs/{addr2line,objdump}.exe
}

options=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=)
case $platform in
windows)
  need g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64 make xz-utils
  once header_libraries
  once abseil_source
  once binutils
  options+=(--toolchain "$here/windows.cmake" "-DCMAKE_CXX_FLAGS=-isystem $work/abseil"
    -DTENURE_FETCH=ON "-DFETCHCONTENT_SOURCE_DIR_ABSL=$work/abseil")
  libraries=$(x86_64-w64-mingw32-g++-posix -print-file-name=libstdc++-6.dll)
  export WINEPREFIX=$work/wine WINEDEBUG=-all
  # With no debugger to start, a crash ends the program.
  export WINEDLLOVERRIDES='winedbg.exe=d;mscoree=d;mshtml=d'
  export WINEPATH="$root/bin;${libraries%/*};/usr/x86_64-w64-mingw32/lib"
  ;;
aarch64)
  need g++-aarch64-linux-gnu qemu-user
  once header_libraries
  once arm64_libraries
  options+=(--toolchain "$here/aarch64.cmake")
  export QEMU_LD_PREFIX=/usr/aarch64-linux-gnu QEMU_CPU=max,pauth-impdef=on
  export QEMU_SET_ENV=LD_LIBRARY_PATH=$root/usr/lib/aarch64-linux-gnu:$root/lib/aarch64-linux-gnu
  ;;
portable) options+=(-DTENURE_PLATFORM=portable) ;;
*)
  echo "usage: ./dev cross windows|aarch64|portable" >&2
  exit 2
  ;;
esac
need python3
ulimit -c 0

# build DIRECTORY OPTION...
build() {
  cmake -S "$here/programs" -B "$1" -G Ninja --log-level=WARNING "${@:2}" >/dev/null
  cmake --build "$1" --parallel "$jobs"
}
build "$work/build" "${options[@]}"
# This machine's own, to trade captures with.
build build/cross/linux/build -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=

if [[ $platform == windows ]]; then
  mkdir -p "$WINEPREFIX"
  # Or each program would wait for Wine to start afresh. It fails if the server is running.
  wineserver --persistent=10 || true
  wineboot >"$work/wine.log" 2>&1
fi
PLATFORM=$platform PROGRAMS=$work/build/bin HOST_PROGRAMS=$PWD/build/cross/linux/build/bin \
  python3 -B "$here/platform_test.py" "${@:2}"
