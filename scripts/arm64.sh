# ./dev arm64: cross-builds skerry-runtime into out/arm64, and checks it on the face mesh under qemu-user.

sysroot=$deps/arm64/sysroot
openvino=$deps/arm64/wheels/openvino
cross_tree=build/arm64
delivery=out/arm64

# Unpacks the build's libraries for arm64, from the Debian release that this machine runs. apt gets a state of its own,
# so the machine's stays as it is.
make_sysroot() {
  local apt=$deps/arm64/apt mirror packages file
  packages=$(grep -E -- '-dev$|-headers$' scripts/debian-packages.txt | grep -vE 'python|gmock|gtest|httplib')
  [[ -f $sysroot/packages && $(<"$sysroot/packages") == "$packages" ]] && return
  mirror=$(debian_mirror)
  echo "Unpacking Debian's libraries for arm64 into $sysroot" >&2
  rm -rf "$sysroot"
  mkdir -p "$apt"/{lists,archives}/partial "$sysroot/usr/lib"
  : >"$apt/status"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror" \
    "$(source /etc/os-release && echo "$VERSION_CODENAME") main" >"$apt/sources.list"
  cat >"$apt/apt.conf" <<END
#clear APT::Architectures; #clear APT::Update; #clear DPkg;
APT { Architecture arm64; Architectures { arm64; }; Sandbox::User root; Install-Recommends false; };
Dir { State "$apt"; State::status "$apt/status"; Cache "$apt"; Etc { SourceList "$apt/sources.list"; SourceParts -; }; };
END
  apt-get -qq -c "$apt/apt.conf" update
  apt-get -qq -c "$apt/apt.conf" autoclean
  apt-get -qq -c "$apt/apt.conf" install --yes --download-only libc6-dev $packages
  ln -s usr/lib "$sysroot/lib"
  for file in "$apt"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink --exclude=./usr/share/{doc,locale,man} -C "$sysroot"
  done
  # An absolute link would lead to this machine's files.
  find "$sysroot/usr/lib" -lname '/*' -print0 | while IFS= read -rd '' file; do
    ln -sfnr "$sysroot$(readlink "$file")" "$file"
  done
  # Installing would have chosen these among their alternatives.
  ln -sfr "$sysroot"/usr/lib/aarch64-linux-gnu/{blas,lapack}/*.so.3 "$sysroot/usr/lib/aarch64-linux-gnu"
  echo "$packages" >"$sysroot/packages"
}

fetch_openvino() {
  local wanted
  wanted=$(grep '^openvino==' scripts/requirements.txt)
  [[ -d ${openvino%/*}/${wanted/==/-}.dist-info ]] && return
  rm -rf "${openvino%/*}"
  pip install --quiet --disable-pip-version-check --no-deps --no-compile --target "${openvino%/*}" \
    --platform manylinux_2_35_aarch64 --platform manylinux_2_28_aarch64 "$wanted"
}

# There is no libHalide for arm64, but this machine's can write Halide's runtime for it.
make_halide_runtime() {
  mkdir -p "$delivery/halide"
  local maker=$tree/src/backends/halide/load/skerry_make_halide_runtime object=$delivery/halide/runtime.o
  [[ $object -nt $maker ]] || "$maker" "$object" arm-64-linux
  cp -p "$site/halide/include/HalideRuntime.h" "$delivery/halide"
}

cross_build() {
  cmake --preset release -B "$cross_tree" --toolchain "$PWD/cmake/arm64.cmake" --log-level WARNING \
    -DCMAKE_SYSROOT="$sysroot" -DCMAKE_LINKER_TYPE=BFD -DSKERRY_HALIDE_RUNTIME="$PWD/$delivery/halide" \
    -DOpenVINO_DIR="$openvino/cmake" -DTBB_DIR="$openvino/cmake" -DCUDA_INCLUDE_DIR="$site/nvidia/cuda_runtime/include" \
    -DSKERRY_TESTS=OFF -DSKERRY_INSTALL=OFF -DSKERRY_ONNXRUNTIME=OFF \
    -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib'
  cmake --build "$cross_tree" --parallel "$(nproc)" --target skerry_runtime_cli
}

deliver() {
  rm -rf "${delivery:?}"/{bin,lib}
  mkdir -p "$delivery"/{bin,lib}
  cp "$cross_tree/bin/skerry-runtime" "$delivery/bin"
  cp -P "$cross_tree"/lib/libskerry_*.so* "$openvino"/libs/*.so* "$delivery/lib"
}

# The bundle for arm64, in the emulator, against the pipeline file on this machine.
check_face_mesh() {
  local pipeline=examples/face_mesh/face_mesh.yaml clip=$deps/demo/carphone_pristine.mp4 frames=5
  fetch_demo_data
  "$tree/bin/skerry" build "$pipeline" "$clip" --arch arm64 -o "$delivery/face_mesh.bundle"
  "$tree/bin/skerry" run "$pipeline" "$clip" --frames $frames --results - >"$cross_tree/host.jsonl"
  SKERRY_CACHE_MB=0 qemu-aarch64 -cpu cortex-a76 -L "$sysroot" "$delivery/bin/skerry-runtime" \
    run "$delivery/face_mesh.bundle" "$clip" --frames $frames --results - >"$cross_tree/arm64.jsonl"
  python scripts/compare_points.py "$cross_tree"/{host,arm64}.jsonl
}

configure
install_debian g++-aarch64-linux-gnu qemu-user debian-archive-keyring
build skerry_cli
make_sysroot
fetch_openvino
make_halide_runtime
cross_build
deliver
check_face_mesh
