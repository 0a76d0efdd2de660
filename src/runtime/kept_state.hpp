// Which state a running feed keeps when it gets another pipeline.
//
//   found -> tracks -> crossed     a change to `found` or to `tracks` keeps both states: a tracker's is lasting
//                                  a change to `crossed` starts its counts again
//                                  a new name for `tracks` starts both again, since `crossed` goes by the old ids
//                                  `crossed` starts again too if it is given another tracker's tracks
#pragma once

#include <set>
#include <string>

#include "core/plan.hpp"

namespace skerry {

/// The names of the cells whose state is as right under `next` as it was under `last`.
std::set<std::string> kept_state(const Plan& last, const Plan& next);

}
