// Numbers and lists of them that are known when a file is read. Arithmetic on them is done at once, as Python does it,
// so that `4 + classes` can bound a slice and `1 / 255` stays a plain number beside an f32 tensor.
#pragma once

#include <optional>
#include <span>

#include "io/pipeline_file/yaml.hpp"
#include "skerry/tensor.hpp"

namespace skerry::pipeline_file {

/// Whether it is a number, true or false, or nested lists of those.
bool is_numeric(const Item& item);
/// A number that is written without a point or an exponent, and that a double holds exactly.
std::optional<std::int64_t> integer_of(const Item& item);

/// Writes 2 as 2.0, in lists too.
void mark_as_floats(Item& item);

/// What a literal's integers become. Most ops take plain numbers as f64.
enum class Integers : std::uint8_t { as_f64, as_i64 };
/// Of an item that `is_numeric`. Flags become booleans.
Tensor literal_tensor(const Item& item, Integers integers);

/// Python's list[start:stop:step].
Item sliced(const Item& list, std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
            std::optional<std::int64_t> step);

/// An operator's result on numbers or flat lists of them, or nothing if it must be left to the graph.
std::optional<Item> fold(std::string_view symbol, std::span<const Item* const> operands);

}
