// Skerry's `Request` on an OpenVINO infer request.

#pragma once

#include <functional>
#include <memory>

#include "backends/openvino/device.hpp"
#include "core/engine.hpp"

namespace skerry::openvino {

/// Makes the requests of a model that `compile` gives for a number of streams. `weight_bytes` tells how large it is,
/// and `blob` is what it was imported from, if it was.
std::unique_ptr<CompiledNetwork> requests_for(const Device& device, int streams, std::size_t weight_bytes,
                                              const std::function<ov::CompiledModel(int streams)>& compile,
                                              const ov::Tensor& blob = {});

/// Only for a model that was not imported: what OpenVINO exports of such a one cannot be imported again.
std::string export_blob(ov::CompiledModel compiled);

}  // namespace skerry::openvino
