# For ./dev: installs what the build needs, and configures it.

as_root() {
  if ((EUID == 0)); then "$@"; else sudo --preserve-env=SSL_CERT_FILE "$@"; fi
}

install_debian() {
  local missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq
  # The tests want only the programs of some packages, whose services Debian would start, now and at each boot.
  # systemd can be told to start none. Under any other init system they are stopped again.
  as_root env DEBIAN_FRONTEND=noninteractive SYSTEMD_OFFLINE=1 \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
  for package in "${missing[@]}"; do
    [[ -f /etc/init.d/$package ]] || continue
    as_root update-rc.d "$package" disable >&2
    as_root invoke-rc.d --quiet "$package" stop >&2
  done
}

# A line is a package, and then the one release of Debian that needs it, if not all do.
install_debian_list() {
  local packages
  mapfile -t packages < <(source /etc/os-release && awk -v here="$VERSION_CODENAME" 'NF == 1 || $2 == here {print $1}' "$1")
  install_debian "${packages[@]}"
}

# install_python ENVIRONMENT REQUIREMENTS [PIP_ARG...]: a copy of the requirements marks them as installed.
install_python() {
  local environment=$deps/$1 stamp=$deps/$1/${2##*/}
  cmp -s "$2" "$stamp" && return
  echo "Installing $2" >&2
  [[ -x $environment/bin/pip ]] || /usr/bin/python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check -r "$2" "${@:3}" || return
  cp "$2" "$stamp"
}

# Only conda-forge has a recent ONNX Runtime's headers, but its library needs a newer libstdc++ than Debian's. So the library
# comes from the makers' wheel. Without micromamba, the build leaves this engine out.
onnxruntime_version=1.24.2
onnxruntime=$deps/onnxruntime-$onnxruntime_version
onnxruntime_library=$onnxruntime/wheel/onnxruntime/capi/libonnxruntime.so.$onnxruntime_version
install_onnxruntime() {
  [[ -f $onnxruntime_library ]] && return
  command -v micromamba >/dev/null || {
    echo "Leaving out ONNX Runtime and its tests; with micromamba on the PATH, ./dev installs it." >&2
    return 1
  }
  echo "Installing ONNX Runtime" >&2
  micromamba create --quiet --yes --no-deps --prefix "$onnxruntime" --override-channels --channel conda-forge \
    "onnxruntime-cpp=$onnxruntime_version=*cpu" >&2 &&
    pip install --quiet --disable-pip-version-check --no-deps --target "$onnxruntime/wheel" \
      "onnxruntime==$onnxruntime_version"
}

# The benchmarks' peer: only conda-forge has OpenCV 5 with G-API. `--no-deps` is enough for the linter.
opencv5=$deps/opencv-5.0.0
install_opencv5() {
  [[ -f $opencv5/installed || -f $opencv5/installed$* ]] && return
  command -v micromamba >/dev/null || return
  echo "Installing OpenCV 5" >&2
  micromamba create --quiet --yes --prefix "$opencv5" --override-channels --channel conda-forge "$@" \
    libopencv=5.0.0 >&2 && touch "$opencv5/installed$*"
}

# Leaves the folder of the Python packages in `site`.
configure() {
  install_debian_list scripts/debian-packages.txt
  install_python python scripts/requirements.txt
  site=$(python -c 'import sysconfig; print(sysconfig.get_path("platlib"))')
  local prefixes="$site/halide/lib64/cmake;$site/openvino/cmake"
  install_onnxruntime && prefixes+=";$onnxruntime"
  grep -qsF "=$prefixes" "$tree/CMakeCache.txt" && [[ -f $tree/build.ninja ]] && return
  cmake --preset "$preset" --log-level WARNING "-DCMAKE_PREFIX_PATH=$prefixes" \
    "-DONNXRUNTIME_LIBRARY=$onnxruntime_library"
}
