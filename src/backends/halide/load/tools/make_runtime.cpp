// make_runtime OBJECT [TARGET]: writes Halide's runtime, by default for the baseline of this machine's architecture.
#include <Halide.h>

int main(int argc, char** argv) {
  if (argc != 2 && argc != 3) return 2;
  const Halide::Target host = Halide::get_host_target();
  const Halide::Target baseline(host.os, host.arch, host.bits);
  Halide::compile_standalone_runtime(argv[1], argc == 3 ? Halide::Target(argv[2]) : baseline);
  return 0;
}
