#pragma once

#include "skerry/model.hpp"

namespace skerry {

/// From a list of names, or a dictionary from numbers to names. Anything else gives none.
std::vector<std::string> labels_in_metadata(const std::string& names);

/// The model with the labels that its metadata has under `names` or `character`, unless it was given some.
Model with_own_labels(Model model);

}
