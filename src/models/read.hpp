// Chooses a model's engine, and applies the options that change its shapes.

#pragma once

#include "models/files.hpp"

namespace skerry {

/// Has the first engine that accepts the model read and describe it. `model` has its path and options.
Model read_model(ModelData model, const ModelFiles& files);

}  // namespace skerry
