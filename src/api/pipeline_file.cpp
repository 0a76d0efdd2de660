#include "skerry/pipeline_file.hpp"

#include "io/pipeline_file/read.hpp"
#include "skerry/model.hpp"

namespace skerry {

PipelineFile load_pipeline_file(const std::string& path, const PipelineFileOptions& options) {
  return pipeline_file::read(path, options, {.model = load_model, .labels = read_labels});
}

}
