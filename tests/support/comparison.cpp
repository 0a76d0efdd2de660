#include "support/comparison.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "api/island_code.hpp"
#include "api/pipeline_impl.hpp"
#include "compiler/compile.hpp"
#include "runtime/workspace.hpp"
#include "skerry/devices.hpp"
#include "support/support.hpp"
#include "support/targets.hpp"

namespace skerry::test {
namespace {

/// The kit must stay small, so a case takes no sample, but for its first, that would bring it beyond this.
constexpr std::size_t most_sample_bytes = 350'000;

void skip(const std::string& reason) { GTEST_SKIP() << reason; }

/// The test's name, with a number if it has made a case before.
std::string new_case_file(const std::filesystem::path& folder) {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  std::string name = std::string(test.test_suite_name()) + "." + test.name();
  std::ranges::replace(name, '/', '.');
  std::filesystem::path path = folder / (name + ".case");
  for (int number = 2; exists(path); ++number) path = folder / (name + "." + std::to_string(number) + ".case");
  return path;
}

}  // namespace

Comparison::Comparison(const Graph& graph, std::vector<std::string> blocks)
    : fused_(compile(graph, only_on("halide"))),
      reference_(compile(graph, only_on("opencv"))),
      blocks_(std::move(blocks)) {}

Comparison::~Comparison() {
  if (kit_folder_ == nullptr) return;
  EXPECT_NO_THROW(save(kit_case_, new_case_file(kit_folder_)));
}

void Comparison::build_for_kit(const std::vector<Type>& inputs) {
  const auto build = [&](const std::string& api, const std::string& block) {
    setenv("SKERRY_DEVICE_BLOCK", block.c_str(), 1);
    Plan plan =
        lay_out(fused_.graph(), fused_.impl().runtime.plan_types(inputs), {.backends = {"halide"}, .target = api});
    // The baseline of this kind of processor.
    const auto own = std::ranges::find(machines().rbegin(), machines().rend(), true, &Machine::runs_here);
    for (PlannedIsland& island : plan.islands) island.code = code_of(island, &*own);
    kit_case_.builds.push_back({api, block, std::move(plan)});
  };
  for (const std::string& block : blocks_) build("cuda", block);
  build("cuda", "");
  build("opencl", "");
}

bool Comparison::prepare(const std::vector<Type>& inputs) {
  if (kit_folder_ != nullptr) {
    build_for_kit(inputs);
    return false;
  }
  const std::string& target = fused_.impl().options.target;
  if (!target.starts_with("cuda")) return true;
  const std::vector<std::string> sweeps = device_code(fused_, inputs);
  EXPECT_FALSE(sweeps.empty());
  for (const std::string& ptx : sweeps) expect_assembles(ptx);
  const std::string error = error_of([&] { check_target(target); });
  if (error != "no error") skip("assembled, and not run: " + error);
  return error == "no error";
}

void Comparison::check(const std::vector<Data>& inputs, const std::vector<double>& bounds, std::vector<Data> outputs) {
  std::vector<Type> types;
  std::ranges::transform(inputs, std::back_inserter(types), &Data::type);
  if (!runs_) runs_ = prepare(types);
  if (!*runs_ && kit_folder_ == nullptr) return;
  std::vector<Data> wanted(bounds.size());
  reference_.run(inputs, wanted);
  if (kit_folder_ != nullptr) {
    const std::size_t bytes = sample_bytes_ + bytes_in(inputs) + bytes_in(wanted);
    if (sample_bytes_ > 0 && bytes > most_sample_bytes) return;
    sample_bytes_ = bytes;
    kit_case_.samples.push_back({inputs, wanted, bounds});
    return;
  }
  outputs.resize(bounds.size());
  fused_.run(inputs, outputs);
  for (std::size_t index = 0; index < outputs.size(); ++index)
    EXPECT_LE(max_difference(outputs[index], wanted[index]), bounds[index])
        << "output " << index << ", " << to_string(wanted[index].type()) << " from " << to_string(types[0]);
}

}  // namespace skerry::test
