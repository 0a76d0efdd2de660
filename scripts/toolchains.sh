# ./dev toolchains [VERSION...] [-- CTEST_ARG...]: builds with Clang against each of conda-forge's versions of FFmpeg,
# and runs the tests that read and save. The system's `ffmpeg` makes their files, and each version's `ffprobe` is the judge.

preset=clang
tree=build/clang
targets=(test_io test_pictures test_host test_job skerry_cli skerry_runtime_cli skerry_python)
tests='io|pictures|host|host_linked|job|clips|recording|serve'
versions=()
while (($#)) && [[ $1 != -- ]]; do versions+=("$1") && shift; done
shift || true
((${#versions[@]})) || versions=(6 7 8 9)

install_ffmpeg() {
  [[ -f $deps/ffmpeg-$1/bin/ffmpeg ]] && return
  command -v micromamba >/dev/null ||
    { echo "FFmpeg $1 comes from conda-forge; put micromamba on the PATH." >&2 && exit 1; }
  echo "Installing FFmpeg $1" >&2
  local build="$1.*=gpl*"
  # Later builds of 6 bring an OpenVINO of 2024, which crashes at exit beside a newer one.
  [[ $1 != 6 ]] || build='6.1.1=gpl*_100'
  micromamba create --quiet --yes --prefix "$deps/ffmpeg-$1" --override-channels --channel conda-forge "ffmpeg=$build" >&2
  # The system's curl loads parts of the system's GnuTLS, and the two do not mix.
  rm -f "$deps/ffmpeg-$1"/lib/lib{gnutls,hogweed,nettle}.so*
}

# Each version takes the same place, so the flags stay the same and only the files that include FFmpeg compile again.
# Its headers are copied, which makes them new to Ninja and leaves out those of its dependencies.
ffmpeg=$PWD/$tree/ffmpeg
select_ffmpeg() {
  local from=$deps/ffmpeg-$1
  [[ $(readlink "$ffmpeg/lib") == "$from/lib" ]] && return
  rm -rf "$ffmpeg"
  mkdir -p "$ffmpeg/bin" "$ffmpeg/include" "$ffmpeg/pkgconfig"
  for library in avcodec avdevice avfilter avformat avutil swresample swscale; do
    cp -r "$from/include/lib$library" "$ffmpeg/include"
    sed -E "s|^(prefix=).*|\1$ffmpeg|; s|^(libdir=).*|\1$ffmpeg/lib|; s|^(includedir=).*|\1$ffmpeg/include|; /\.private:/d" \
      "$from/lib/pkgconfig/lib$library.pc" >"$ffmpeg/pkgconfig/lib$library.pc"
  done
  ln -s "$from/bin/ffprobe" "$ffmpeg/bin"
  ln -s "$from/lib" "$ffmpeg/lib"
  rm -f "$tree/build.ninja"
}

install_debian clang-22
install_debian_list scripts/debian-packages.txt
install_debian_list scripts/debian-packages-test.txt
install_python python scripts/requirements-test.txt
export PKG_CONFIG_PATH=$ffmpeg/pkgconfig PATH=$ffmpeg/bin:$PATH
failed=()
for version in "${versions[@]}"; do
  install_ffmpeg "$version"
  select_ffmpeg "$version"
  # CMake warns for each target that conda-forge's libraries hide the system's, which is what is wanted here.
  configure 2>"$tree/configure.log" || { cat "$tree/configure.log" >&2 && exit 1; }
  build "${targets[@]}"
  fetch_demo_data
  echo "Testing with FFmpeg $version" >&2
  # These libraries need a newer libstdc++ than the one that Python would load first.
  LD_PRELOAD=$ffmpeg/lib/libstdc++.so.6 SKERRY_TEST_FFMPEG=$deps/ffmpeg-$version/bin/ffmpeg \
    ctest --preset "$preset" --parallel "$(nproc)" --tests-regex "^($tests)$" "$@" || failed+=("$version")
done
((${#failed[@]} == 0)) || { echo "Tests failed with FFmpeg ${failed[*]}." >&2 && exit 1; }
