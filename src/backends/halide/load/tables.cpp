#include "backends/halide/load/tables.hpp"

#include <map>
#include <mutex>
#include <shared_mutex>

#include "core/fail.hpp"

namespace skerry::halide {
namespace {

/// Users may define formulas while pipelines run.
std::shared_mutex& makers_mutex() {
  static std::shared_mutex mutex;
  return mutex;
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

const NodeCall::Table& NodeCall::table(std::size_t index) const {
  invariant(index < count_);
  return tables_[index];
}

bool add_tables(const std::string& op, MakeTables make) {
  const std::scoped_lock lock(makers_mutex());
  return makers().emplace(op, std::move(make)).second;
}

const MakeTables& find_tables(const std::string& op) {
  const std::shared_lock lock(makers_mutex());
  const auto found = makers().find(op);
  invariant(found != makers().end());
  return found->second;
}

}  // namespace skerry::halide
