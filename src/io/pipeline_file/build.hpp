// Loads the models that a document needs, and builds its graph.
#pragma once

#include <map>

#include "io/pipeline_file/document.hpp"
#include "io/pipeline_file/read.hpp"

namespace skerry::pipeline_file {

/// What a program gives to an expression, in place of a file's inputs and models.
struct Given {
  /// One for each of the document's inputs, or none.
  std::vector<Value> inputs;
  std::map<std::string, Model> models;
};

/// Its errors name the file, the line and the step.
PipelineFile build(Document& document, const std::string& precision, const FileAccess& access, const Given& given = {});

}
