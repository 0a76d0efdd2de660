#include "backends/halide/compile/device/host_code.hpp"

#include "backends/halide/load/device/requests.hpp"

// Halide's own runtimes for devices keep one context and every kernel for the life of the process, and allocate at each
// call. Skerry needs a choice of devices, pooled memory, and kernels that go with their pipeline.

namespace skerry::halide {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;

const std::string task_name = "skerry_task";
const std::string context_name = "skerry_context";

Expr make_request(Request request, std::vector<Expr> fields) {
  fields.insert(fields.begin(), ir::Variable::make(Halide::Handle(), context_name));
  const Expr closure =
      ir::Call::make(Halide::type_of<std::uint8_t*>(), ir::Call::make_struct, fields, ir::Call::Intrinsic);
  const Expr task = ir::Variable::make(Halide::Handle(), task_name);
  return ir::Call::make(Halide::Int(32), "halide_do_task", {task, static_cast<int>(request), closure},
                        ir::Call::Extern);
}

/// Whether the launcher does without this call, or does its work unasked.
bool is_needless(const ir::Call* call) {
  if (call->is_intrinsic(ir::Call::register_destructor)) {
    const std::string& destructor = call->args[0].as<ir::StringImm>()->value;
    return destructor.ends_with("_finalize_kernels") || destructor == "halide_device_free_as_destructor";
  }
  return call->name.ends_with("_initialize_kernels") || call->name.ends_with("_device_interface") ||
         call->name == "halide_device_malloc" || call->name == "halide_copy_to_device" ||
         call->name == "halide_copy_to_host";
}

class Redirect : public ir::IRMutator {
  using ir::IRMutator::visit;

  Expr visit(const ir::Call* call) override {
    if (is_needless(call)) return ir::make_zero(call->type);
    if (call->name == "halide_device_free") return make_request(Request::release, call->args);
    if (call->name == "halide_opencl_run" || call->name == "halide_cuda_run")
      return make_request(Request::launch, {call->args.begin() + 1, call->args.end()});
    return ir::IRMutator::visit(call);
  }
};

}  // namespace

SplitModule split_module(const Halide::Module& module) {
  using Halide::Target;
  SplitModule split{{module.name(), module.target().without_feature(Target::OpenCL).without_feature(Target::CUDA)}};
  for (const Halide::Buffer<>& buffer : module.buffers()) {
    if (buffer.name().ends_with("_gpu_source_kernels"))
      split.device_code = static_cast<const char*>(buffer.data());
    else
      split.host.append(buffer);
  }
  const std::string may_fuse = "FP_CONTRACT ON";
  if (const std::size_t at = split.device_code.find(may_fuse); at != std::string::npos)
    split.device_code.replace(at, may_fuse.size(), "FP_CONTRACT OFF");
  for (ir::LoweredFunc function : module.functions()) {
    function.body = Redirect().mutate(function.body);
    for (const std::string& name : {task_name, context_name})
      function.args.emplace_back(Halide::Argument(name, Halide::Argument::InputScalar, Halide::Handle(), 0, {}));
    split.host.append(function);
  }
  split.host.set_any_strict_float(module.any_strict_float());
  return split;
}

}  // namespace skerry::halide
