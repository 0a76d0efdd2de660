#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>

#include "backends/halide/load/scratch.hpp"
#include "skerry/backend.hpp"

namespace skerry::halide {

/// No vector has more lanes. A kernel computes whole vectors, so it may ask a narrow picture for this many columns.
inline constexpr int most_lanes = 64;

/// One node at one call: what is known of it, and the tables that are made for its kernel.
class NodeCall {
 public:
  struct Table {
    void* data = nullptr;
    int columns = 0;
    int rows = 0;
    int element_size = 1;
  };

  NodeCall(const Island& island, const Call& call, std::size_t value, Scratch& scratch)
      : node_(&island.nodes[value - island.inputs.size()]), call_(&call), value_(value), scratch_(&scratch) {}

  /// The types in it may have open sizes.
  const Operation& operation() const { return node_->operation; }
  /// These have the call's sizes.
  const Type& input_type(std::size_t input) const { return call_->types[node_->arguments[input]]; }
  const Type& output_type() const { return call_->types[value_]; }
  /// The data of an input that comes from outside the island, as regions and constants do.
  const Data& input(std::size_t input) const;

  /// Adds the next table, filled with zeros, row after row. One that is indexed by x needs `most_lanes` columns or
  /// more.
  template <class T>
  std::span<T> add_table(int columns, int rows = 1) {
    const std::span<T> table = scratch_->make<T>(static_cast<std::size_t>(columns) * rows);
    tables_.at(count_++) = {table.data(), columns, rows, sizeof(T)};
    return table;
  }
  const Table& table(std::size_t index) const;

 private:
  const Island::Node* node_;
  const Call* call_;
  std::size_t value_;
  Scratch* scratch_;
  std::array<Table, 16> tables_;
  std::size_t count_ = 0;
};

using MakeTables = std::function<void(NodeCall&)>;

/// Says how to make the small buffers that an op's kernel needs at each call, such as a map or taps and weights.
/// It returns a value so that a static initialiser can call it.
bool add_tables(const std::string& op, MakeTables make);
const MakeTables& find_tables(const std::string& op);

}  // namespace skerry::halide
