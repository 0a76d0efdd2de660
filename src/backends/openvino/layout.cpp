#include "backends/openvino/layout.hpp"

#include <openvino/op/constant.hpp>
#include <openvino/op/convert.hpp>
#include <openvino/op/convolution.hpp>
#include <openvino/op/fake_quantize.hpp>
#include <openvino/op/transpose.hpp>
#include <openvino/op/util/binary_elementwise_arithmetic.hpp>
#include <set>

namespace skerry::openvino {

bool feeds_only_convolutions(const ov::Model& model, std::size_t input) {
  bool convolved = false;
  std::set<const ov::Node*> seen;
  for (std::vector<const ov::Node*> open{model.get_parameters().at(input).get()}; !open.empty();) {
    const ov::Node* node = open.back();
    open.pop_back();
    for (const auto& use : node->get_output_target_inputs(0)) {
      const ov::Node* reader = use.get_node();
      if (ov::is_type<ov::op::v1::Convolution>(reader) && use.get_index() == 0) {
        convolved = true;
      } else if (!ov::is_type_any_of<ov::op::util::BinaryElementwiseArithmetic, ov::op::v0::Convert,
                                     ov::op::v0::FakeQuantize>(reader)) {
        return false;
      } else if (seen.insert(reader).second) {
        open.push_back(reader);
      }
    }
  }
  return convolved;
}

void take_channels_last(ov::Model& model, std::size_t input) {
  const auto& parameter = model.get_parameters().at(input);
  const auto uses = parameter->get_output_target_inputs(0);
  const ov::PartialShape nchw = parameter->get_partial_shape();
  parameter->set_layout({});
  parameter->set_partial_shape({nchw[0], nchw[2], nchw[3], nchw[1]});
  parameter->validate_and_infer_types();
  const auto order = ov::op::v0::Constant::create(ov::element::i64, {4}, {0, 3, 1, 2});
  const auto planes = std::make_shared<ov::op::v1::Transpose>(parameter, order);
  for (const auto& use : uses) use.replace_source_output(planes);
  model.validate_nodes_and_infer_types();
}

}  // namespace skerry::openvino
