#include "support/targets.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "api/pipeline_impl.hpp"
#include "backends/halide/load/island_code.hpp"
#include "gpu/batch.hpp"
#include "support/support.hpp"

namespace skerry::test {

CompileOptions only_on(const std::string& backend) {
  const char* target = std::getenv("SKERRY_TEST_TARGET");
  return {.backends = {backend}, .target = target && backend == "halide" ? target : "cpu"};
}

std::vector<std::string> device_code(const Pipeline& pipeline, const std::vector<Type>& inputs) {
  const Pipeline::Impl& impl = pipeline.impl();
  Plan plan = impl.planner.plan(impl.graph, impl.runtime.plan_types(inputs), impl.options);
  impl.planner.generate(plan);
  std::vector<std::string> all;
  for (const PlannedIsland& island : plan.islands)
    if (island.target.is_device())
      std::ranges::copy(halide::island_code_from(island.code).device_code, back_inserter(all));
  return all;
}

void expect_assembles(const std::string& ptx) {
  EXPECT_THAT(ptx, testing::HasSubstr(".entry"));
  const ScratchFolder folder;
  for (const std::string& code : {ptx, gpu::batched_ptx(ptx)}) {
    const std::string command =
        PTXAS " --gpu-name sm_75 --warning-as-error --output-file /dev/null " + folder.write("sweep.ptx", code);
    EXPECT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  }
}

}  // namespace skerry::test
