// Lets an op say that it hides parts of a picture, so that a job can warn of a copy of the source that shows them.
#pragma once

#include "skerry/op.hpp"

namespace skerry {

/// For static initialisers, which is why it returns a value.
bool mark_as_hiding(const Op& op);
bool hides(const Op& op);

}
