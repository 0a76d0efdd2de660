#include "fixture.hpp"

namespace skerry::test {
namespace {

Type first_type(const Operation& operation) { return operation.inputs[0]; }

Param optional(const char* name, ParamKind kind) { return {.name = name, .kind = kind, .optional = true}; }

[[maybe_unused]] const Op& pass = define_op({.name = "pass", .infer = first_type});
[[maybe_unused]] const Op& probe = define_op({
    .name = "probe",
    .ports = {{.max = Port::many, .keyed = true}, {.name = "roi", .min = 0}},
    .params = {optional("flag", ParamKind::flag),
               {.name = "count", .kind = ParamKind::integer, .fallback = 3, .min = 1, .max = 9},
               optional("gain", ParamKind::number),
               {.name = "way", .kind = ParamKind::text, .optional = true, .choices = {"nearest", "linear"}},
               optional("note", ParamKind::text),
               optional("axes", ParamKind::integers),
               optional("means", ParamKind::numbers),
               optional("words", ParamKind::texts),
               optional("size", ParamKind::size),
               optional("kernel", ParamKind::tensor),
               optional("model", ParamKind::model)},
    .infer = first_type,
});

}

Model PipelineFileTest::fake_model(const std::string& path, ModelOptions options) {
  if (path.ends_with("broken.onnx")) throw UsageError("cannot read " + path);
  return std::make_shared<ModelData>(ModelData{.path = path, .options = std::move(options)});
}

PipelineFile PipelineFileTest::read_path(const std::string& path, const PipelineFileOptions& options) {
  return pipeline_file::read(path, options, {.model = fake_model, .labels = read_labels});
}

std::string PipelineFileTest::refusal(const std::string& text, const PipelineFileOptions& options) const {
  try {
    read(text, options);
  } catch (const UsageError& error) {
    const std::string message = error.what();
    return message.substr(message.starts_with(folder / "") ? (folder / "").size() : 0);
  }
  return "no refusal";
}

}
