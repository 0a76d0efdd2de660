#pragma once

#include <functional>
#include <string>

#include "models/files.hpp"
#include "skerry/model.hpp"

namespace skerry {

/// Has `load` read the model at an `hf://` address, after fetching whichever of its files the cache lacks. If that
/// fails, the new files that no hash vouches for leave the cache again.
Model load_from_hub(const std::string& address, const std::function<Model(ModelFiles)>& load);

}  // namespace skerry
