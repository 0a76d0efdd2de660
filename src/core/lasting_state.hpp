#pragma once

#include "skerry/op.hpp"

namespace skerry {

/// Says that a built-in op's state stays right whatever its parameters and inputs become, as a tracker's does. So it is
/// kept when a running feed gets another pipeline. It returns true, to initialise a static.
bool add_lasting_state(const Op& op);
bool has_lasting_state(const Op& op);

}
