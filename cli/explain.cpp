// `skerry explain`: prints the plan for the first frame of the inputs.
#include <fmt/core.h>

#include "console.hpp"
#include "loaded_pipeline.hpp"

namespace skerry::cli {

int explain(PipelineArguments arguments, const ExplainOptions& options) {
  if (options.passes)
    arguments.compile.after_pass = [](std::string_view pass, const std::string& graph) {
      tell(fmt::format("after the pass '{}':\n{}", pass, graph));
    };
  const LoadedPipeline loaded(arguments);
  const ExplainFormat format = options.format == "json"  ? ExplainFormat::json
                               : options.format == "dot" ? ExplainFormat::dot
                                                         : ExplainFormat::text;
  const std::vector<Type> types = types_of(loaded.first_frames());
  const std::string plan = printable(loaded.pipeline.explain(types, format));
  print(plan.ends_with('\n') ? plan : plan + "\n");
  return 0;
}

}
