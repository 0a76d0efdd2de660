// Operators with an image among their operands. They lower to image ops, which saturate and fuse.
#pragma once

#include "ops/tensors/operators.hpp"

namespace skerry::tensors {

Value apply_to_images(Symbol symbol, std::span<const Value> operands);
/// The operands are the condition, a and b.
Value where_on_images(std::span<const Value> operands);

}
