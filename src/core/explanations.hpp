// Lets an op spell out what its parameters amount to, for `explain` and for dumps.
#pragma once

#include <string>
#include <vector>

#include "skerry/op.hpp"

namespace skerry {

using Explain = std::vector<std::string> (*)(const Params&);

/// For a static initialiser, which is why it returns a value.
bool add_explanation(const Op& op, Explain explain);
/// Lines of text, or none if the op has nothing to add.
std::vector<std::string> explanation_of(const Operation& operation);

}
