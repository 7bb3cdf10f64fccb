FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends ninja-build pkg-config zip \
    libcli11-dev nlohmann-json3-dev libdw-dev libbz2-dev liblzma-dev libzstd-dev zlib1g-dev
RUN git clone --depth 1 --branch 20220623.1 https://github.com/abseil/abseil-cpp $SRC/abseil-cpp
COPY . $SRC/tenure
COPY .clusterfuzzlite/build.sh $SRC/
WORKDIR $SRC/tenure
