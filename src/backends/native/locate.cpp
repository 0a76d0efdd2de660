#include "core/kernel_table.hpp"
#include "ops/sampling.hpp"

namespace skerry {
namespace {

void locate(const Operation& operation, Call& call) {
  const Sampling sampling(operation.params);
  const Size frame = call.inputs[0].image().size();
  const Region* given = call.inputs.size() > 1 ? &call.inputs[1].region() : nullptr;
  const Size size = sampling.size_for(frame, given);
  const Placement placement = sampling.place(frame, given);

  Transform tensor;
  tensor.m[0] = size.width;
  tensor.m[2] = -placement.left;
  tensor.m[4] = size.height;
  tensor.m[5] = -placement.top;
  Region located;
  located.map = placement.to_frame * tensor;
  if (given) {
    located.score = given->score;
    located.class_id = given->class_id;
    located.label = given->label;
    located.id = given->id;
    located.parent = given->parent;
    located.age = given->age;
  }
  call.outputs[0] = std::move(located);
}

const bool added = add_kernel("native", {"locate", locate});

}
}
