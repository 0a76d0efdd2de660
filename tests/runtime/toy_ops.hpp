// Ops on small whole numbers, each with the plain function that its kernel calls.
#pragma once

#include <span>

#include "skerry/graph.hpp"

namespace skerry::test::toy {

Data whole(int value);

enum class Temper : std::uint8_t { steady, skips, throws };

/// From 0 to 4, and depends on the order of all the elements of the tensors and pictures. One time in eleven, it is
/// skipped or throws if that is its temper.
Data digest(std::span<const Data> inputs, int salt, Temper temper);
Value digest(const std::vector<Value>& inputs, int salt, Temper temper);

/// As many regions as the number says, with ids that depend on it.
Data regions_from(const Data& number);
Value regions_from(const Value& number);

Data id_of(const Data& region);
Value id_of(const Value& regions);

/// A stateful op: the digest of its input and of what it last gave.
Value accumulate(const Value& number);

/// A model that gives each entry of a list back, but throws for a 4 in one of several ways of running.
Value through_model(const Value& numbers, int variant);

}
