#pragma once

#include <map>
#include <string>

#include "skerry/model.hpp"
#include "store/blob.hpp"

namespace skerry {

/// Ultralytics' OpenVINO IR without its metadata.yaml has only labels and preprocessing, in its `rt_info`. This works
/// out the rest from the outputs' shapes, as far as they tell. Empty for any other model.
std::map<std::string, std::string> metadata_from_rt_info(const ModelInfo& info, const store::Blob& xml);

}  // namespace skerry
