// Tables: the small buffers that the host computes for a node at each call. They carry whatever depends on sizes or
// regions, so that a kernel need not be compiled again for those.

#pragma once

#include <array>
#include <bitset>
#include <functional>
#include <span>
#include <string>

#include "backends/halide/load/scratch.hpp"
#include "backends/halide/load/table_id.hpp"
#include "skerry/backend.hpp"

namespace skerry::halide {

/// No vector has more lanes. A kernel computes whole vectors, so it may ask a narrow picture for this many columns.
inline constexpr int max_lanes = 64;

/// One node at one call: what is known of it, and the tables that are made for its kernel.
class NodeCall {
 public:
  struct Table {
    void* data = nullptr;
    int columns = 0;
    int rows = 0;
    int element_size = 1;
  };

  static constexpr int max_tables = 32;
  /// By their numbers, the tables that the kernel asks for.
  using Wanted = std::bitset<max_tables>;

  NodeCall(const Island& island, const Call& call, std::size_t value, Wanted wanted, Scratch& scratch)
      : node_(&island.nodes[value - island.inputs.size()]),
        call_(&call),
        value_(value),
        wanted_(wanted),
        scratch_(&scratch) {}

  /// The types in it may have open sizes.
  const Operation& operation() const { return node_->operation; }
  /// These have the call's sizes.
  const Type& input_type(std::size_t input) const { return call_->types[node_->arguments[input]]; }
  const Type& output_type() const { return call_->types[value_]; }
  /// The data of an input that comes from outside the island, as regions and constants do.
  const Data& input(std::size_t input) const;

  /// Makes a table of zeros, laid out row after row. One that is indexed by x needs at least `max_lanes` columns.
  template <class T>
  std::span<T> make_table(TableId<T> id, int columns, int rows = 1) {
    const std::span<T> table = scratch_->make<T>(static_cast<std::size_t>(columns) * rows);
    tables_.at(id.number) = {table.data(), columns, rows, sizeof(T)};
    return table;
  }
  /// Kernels differ with their processor and their release, so a dear table is worth making only if this holds.
  template <class T>
  bool wants(TableId<T> id) const {
    return wanted_[id.number];
  }
  /// Offers a table that has been made under another number too.
  template <class T>
  void alias(TableId<T> other, TableId<T> made) {
    tables_.at(other.number) = table(made.number);
  }
  Scratch& scratch() const { return *scratch_; }
  /// By its `TableId::number`. It must have been made.
  const Table& table(int number) const;

 private:
  const Island::Node* node_;
  const Call* call_;
  std::size_t value_;
  Wanted wanted_;
  Scratch* scratch_;
  std::array<Table, max_tables> tables_;
};

/// An empty table that the kernel of a user's formula asks for, so that its images' sizes are checked at each call.
inline constexpr TableId<int> size_check_table{0};

using MakeTables = std::function<void(NodeCall&)>;

/// Says how to make the small buffers that an op's kernel needs at each call, such as a map or taps and weights.
/// `op` is a built-in op's name. It returns a value so that a static initialiser can call it.
bool add_tables(const std::string& op, MakeTables make);
const MakeTables& find_tables(const Op& op);

}  // namespace skerry::halide
