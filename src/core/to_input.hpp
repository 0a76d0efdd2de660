// Makes `Op::to_input` usable in a graph.
//
// The map may depend on a picture's size, so it is computed for each call. An op that has one therefore gets an
// internal companion op with the same ports and parameters, which plans and bundles store like any other.
#pragma once

#include <span>

#include "skerry/graph.hpp"

namespace skerry {

/// Defines the companion, if the op has a `to_input`.
void define_to_input(const Op& op);

/// The region of the frame that the picture `moved` covers, if the picture at its op's input covers `covered`.
Value region_after_move(const Value& moved, const Value& covered);

}
