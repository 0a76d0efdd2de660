#include <fmt/core.h>

#include "console.hpp"
#include "job.hpp"

namespace skerry::cli {

int explain(JobOptions job_options, const ExplainOptions& options) {
  if (options.passes)
    job_options.compile.after_pass = [](std::string_view pass, const std::string& graph) {
      tell(fmt::format("after the pass '{}':\n{}", pass, graph));
    };
  const Job job(job_options);
  const ExplainFormat format = options.format == "json"  ? ExplainFormat::json
                               : options.format == "dot" ? ExplainFormat::dot
                                                         : ExplainFormat::text;
  const std::vector<Type> types = types_of(job.first_frames());
  const std::string plan = job.located([&] { return printable(job.pipeline.explain(types, format)); });
  print(plan.ends_with('\n') ? plan : plan + "\n");
  return 0;
}

}
