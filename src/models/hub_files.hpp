#pragma once

#include <string>

#include "models/files.hpp"

namespace skerry {

/// Opens the model at an `hf://` address, after fetching whichever of its files the cache lacks.
ModelFiles open_from_hub(const std::string& address);

}  // namespace skerry
