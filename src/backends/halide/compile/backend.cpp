#include "backends/halide/compile/link.hpp"
#include "backends/halide/compile/lowering.hpp"
#include "backends/halide/compile/pass_builder.hpp"
#include "backends/halide/load/executable.hpp"
#include "core/backends.hpp"
#include "core/fail.hpp"

namespace skerry::halide {
namespace {

/// This machine, unless HL_TARGET names another. The caller has checked types and sizes, so kernels do not.
Halide::Target kernel_target() {
  Halide::Target target = Halide::get_target_from_environment();
  target.set_features({Halide::Target::NoRuntime, Halide::Target::NoAsserts, Halide::Target::NoBoundsQuery});
  return target;
}

Program compile_program(const Island& island, const Halide::Target& target) {
  const IslandLayout layout(island);
  Program program;
  std::vector<Halide::Module> modules;
  for (int pass = 0; pass < std::ssize(layout.passes()); ++pass) {
    PassBuilder::Built built = PassBuilder(layout, pass, target).build();
    program.passes.push_back(std::move(built.pass));
    modules.push_back(built.module);
  }
  program.shared_object = link_shared_object(modules);
  return program;
}

class HalideBackend final : public Backend {
 public:
  std::string name() const override { return "halide"; }

  Verdict supports(const Operation& operation) const override {
    const Lowering* lowering = find_lowering(operation);
    if (!lowering) return Verdict::no("it has no fused form");
    return lowering->supports ? lowering->supports(operation) : Verdict::yes();
  }

  int island_limit() const override { return 32; }

  Bytes compile(const Island& island) const override {
    try {
      return to_bytes(compile_program(island, kernel_target()));
    } catch (const Halide::Error& error) {
      fail("Halide cannot compile an island; the backend opencv may run it instead. {}", error.what());
    }
  }

  std::unique_ptr<Executable> load(const Island& island, const Bytes& code) const override {
    return load_program(island, code);
  }
};

const bool added = add_builtin_backend(std::make_shared<HalideBackend>());

}  // namespace
}  // namespace skerry::halide
