#pragma once

#include <openvino/frontend/frontend.hpp>

#include "tflite/read.hpp"

namespace skerry::openvino {

/// Has `reader` convert a TFLite file with custom ops, which become OpenVINO's own. So what is compiled from it needs
/// no extension. Throws an `Error` that names an op that is unknown or cannot be converted.
std::shared_ptr<ov::Model> read_with_custom_ops(ov::frontend::FrontEnd& reader, const std::string& file,
                                                const std::map<std::size_t, tflite::CustomOp>& ops);

}  // namespace skerry::openvino
