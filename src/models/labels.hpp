#pragma once

#include "skerry/model.hpp"

namespace skerry {

/// The model with the labels that its metadata has under `names`, unless it was given some.
Model with_own_labels(Model model);

}
