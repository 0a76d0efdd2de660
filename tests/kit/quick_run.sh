#!/usr/bin/env bash
# quick_run.sh BUILD: makes a small kit, and runs it on PoCL as somebody would who has nothing else of the project.
set -euo pipefail

build=$1
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"$build/make-gpu-kit" "$folder/made" --few
mv "$folder/made" "$folder/kit"
cd "$folder"
run() { env -i PATH=/usr/bin:/bin POCL_CACHE_DIR="$build/pocl" kit/run "$@"; }

# All that it loads is its own, or a part of the C and C++ runtimes.
! env -i ldd kit/run | grep -vE "$folder/kit/lib/|linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+)\.so" || exit 1

run opencl --quick
grep -E '^All [0-9]+ checks passed' gpu-kit-report.txt
grep -E '^\| crops ' gpu-kit-report.txt

expect_failure() {
  ! run "${@:2}" >said 2>&1 || { echo "kit/run ${*:2} should have failed" && exit 1; }
  grep -F "$1" said
}
expect_failure 'is not available' cuda:99
# It takes every file for a case, so one that is not must not pass.
echo damaged >kit/cases/0.case
expect_failure 'FAILED 0:' opencl --quick
