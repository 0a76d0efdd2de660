#include "backends/halide/load/tables.hpp"

#include <map>

#include "core/fail.hpp"
#include "core/node.hpp"

namespace skerry::halide {
namespace {

/// Kernels trust the sizes, which a user's type rule may not have compared.
void check_formula_sizes(NodeCall& call) {
  for (std::size_t k = 0; k < call.operation().inputs.size(); ++k)
    if (const Type& type = call.input_type(k); type.kind() == Kind::image && type.size() != call.output_type().size())
      refuse("{}: a formula's images must have the size of its output, but it got {} for {}; resize it first",
             call.operation().op->name, to_string(type), to_string(call.output_type()));
  call.make_table(size_check_table, 0);
}

std::map<std::string, MakeTables>& makers() {
  static std::map<std::string, MakeTables> all;
  return all;
}

}  // namespace

const Data& NodeCall::input(std::size_t input) const {
  const auto value = static_cast<std::size_t>(node_->arguments[input]);
  invariant(value < call_->inputs.size());
  return call_->inputs[value];
}

const NodeCall::Table& NodeCall::table(int number) const {
  invariant(number >= 0 && number < std::ssize(tables_) && tables_[number].data != nullptr);
  return tables_[number];
}

bool add_tables(const std::string& op, MakeTables make) { return makers().emplace(op, std::move(make)).second; }

const MakeTables& find_tables(const Op& op) {
  // A bundle runs a user's formula without its definition.
  static const MakeTables of_formula = check_formula_sizes;
  const auto found = makers().find(kernel_key(op));
  return found == makers().end() ? of_formula : found->second;
}

}  // namespace skerry::halide
