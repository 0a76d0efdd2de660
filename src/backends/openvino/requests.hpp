#pragma once

#include <functional>
#include <memory>

#include "backends/openvino/device.hpp"
#include "core/engine.hpp"

namespace skerry::openvino {

/// Makes the requests of a model that `compile` gives for a number of streams. `weight_bytes` tells how large it is,
/// and `blob` is its export, if there is one already.
std::unique_ptr<CompiledNetwork> requests_for(const Device& device, int streams, std::size_t weight_bytes,
                                              const std::function<ov::CompiledModel(int streams)>& compile,
                                              const ov::Tensor& blob = {});

std::string export_blob(ov::CompiledModel compiled);

}  // namespace skerry::openvino
