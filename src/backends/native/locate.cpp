// Kernels that compute where a model's input lies in the frame, by the same rules as `to_tensor` samples it.
#include "core/kernel_table.hpp"
#include "core/pixel_aspect.hpp"
#include "ops/sampling.hpp"

namespace skerry {
namespace {

void locate(const Operation& operation, Call& call) {
  const Sampling sampling(operation.params);
  const auto frame = SampledPicture::of(operation, run_time_type(call.inputs[0]));
  const Region* given = call.inputs.size() > 1 ? &call.inputs[1].region() : nullptr;
  const Size size = sampling.size_for(frame, given);
  const Placement placement = sampling.place(frame, given);

  Transform tensor;
  tensor.m[0] = size.width;
  tensor.m[2] = -placement.left;
  tensor.m[4] = size.height;
  tensor.m[5] = -placement.top;
  call.outputs[0] = Region{.map = placement.to_frame * tensor};
}

void locate_within(const Operation& /*operation*/, Call& call) {
  const Image& crop = call.inputs[1].image();
  const Transform to_frame = stretched({}, &call.inputs[2].region(), crop.size()).to_frame;
  call.outputs[0] =
      Region{.map = to_frame * call.inputs[0].region().map, .pixel_aspect = call.inputs[2].region().pixel_aspect};
}

void blank_input(const Operation& operation, Call& call) {
  // A frame that was picked from a list has a size that no type rule knows.
  if (!call.outputs[0].empty()) return;
  const Size size =
      Sampling(operation.params).size_for(SampledPicture::of(operation, run_time_type(call.inputs[0])), nullptr);
  call.outputs[0] = Image(operation.output.format(), size);
}

const bool added = add_kernel("native", {"locate", locate}) && add_kernel("native", {"locate_within", locate_within}) &&
                   add_kernel("native", {"blank_input", blank_input});

}
}
