// Writes Halide's runtime as an object file, for the baseline of the machine's architecture.
#include <Halide.h>

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Halide::Target host = Halide::get_host_target();
  Halide::compile_standalone_runtime(argv[1], Halide::Target(host.os, host.arch, host.bits));
  return 0;
}
