#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "core/plan.hpp"
#include "skerry/pipeline.hpp"

// Ops and backends of the tests' own, defined through the public interface.
namespace skerry::test {

/// The op "mix" hashes its inputs and `salt`, element by element, so any wrong wire shows in the result.
/// The backends "red" and "blue" take it unless `only` names the other.
Value mix(const std::vector<Value>& inputs, int salt, const std::string& only = "any");
std::int32_t mixed(const std::vector<std::int32_t>& inputs, int salt);

inline constexpr int red_limit = 12;
inline constexpr int blue_limit = 1000;
/// How many islands the two have compiled.
std::atomic<int>& islands_compiled();

Type number_type();
Tensor number(std::int32_t value);

Plan plan_of(const Graph& graph, CompileOptions options = {});
/// Each island as "BACKEND:STEP,STEP".
std::vector<std::string> islands_of(const Graph& graph, CompileOptions options = {});

}
