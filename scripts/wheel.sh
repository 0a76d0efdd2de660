# ./dev wheel [--check|--local] [FOLDER]

# Its build tree lies beside build/ and has the same settings, so ccache has all of its objects.
local_wheel() {
  configure
  install_python python scripts/requirements-test.txt
  # The build would take Python's own names for the compilers, which ccache tells apart from CMake's.
  CC=${CC:-cc} CXX=${CXX:-c++} CMAKE_PREFIX_PATH=$onnxruntime CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) \
    SKBUILD_BUILD_DIR=build-wheel SKBUILD_CMAKE_ARGS="--preset=$preset;-DONNXRUNTIME_LIBRARY=$onnxruntime_library" \
    pip wheel . --disable-pip-version-check --no-build-isolation --no-deps --wheel-dir "$dist"
}

portable_wheel() {
  install_debian binutils ca-certificates ccache debian-archive-keyring dpkg-dev make pkg-config python3-venv
  install_python python scripts/requirements.txt
  install_onnxruntime
  local mirror security
  mirror=$(debian_mirror)
  security=$(debian_mirror Debian-Security)
  python scripts/wheel/build.py "$dist" --mirror "$mirror" --security-mirror "$security" \
    --onnxruntime "$onnxruntime" --onnxruntime-library "$onnxruntime_library"
}

check_wheel() {
  portable_wheel
  configure
  install_debian_list scripts/debian-packages-test.txt
  install_python python scripts/requirements-test.txt
  fetch_demo_data
  SKERRY_BUILD=$PWD/$tree SKERRY_DIST=$dist \
    python -m pytest -q tests/install/test_{archive,bare_roots,wheel}.py
}

kind=portable
case ${1:-} in
  --check | --local) kind=${1#--} && shift ;;
  -*) usage >&2 && exit 2 ;;
esac
dist=${1:-$PWD/dist}
[[ $dist == /* ]] || dist=$caller/$dist
if [[ $kind != local ]] && ! command -v micromamba >/dev/null; then
  echo "The portable wheel takes its compiler from conda-forge; put micromamba on the PATH, or add --local." >&2
  exit 1
fi
"${kind}_wheel"
