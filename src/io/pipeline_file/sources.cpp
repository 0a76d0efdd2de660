// Reads a sources file.
#include "io/pipeline_file/document.hpp"
#include "io/pipeline_file/read.hpp"
#include "io/pipeline_file/values.hpp"
#include "io/sources/frame_selector.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::pipeline_file {
namespace {

Tensor read_constant(const Item& item, const Type& declared) {
  Tensor numbers = read_tensor(item);
  if (declared.kind() != Kind::tensor) return numbers;
  return Tensor::of(declared.dtype(), numbers.shape(), numbers.numbers());
}

/// The one input that is needed and has no constant.
std::size_t input_for_url(const SourceEntry& source, const PipelineFile& pipeline) {
  std::vector<std::string> open;
  for (std::size_t i = 0; i < source.constants.size(); ++i) {
    const std::string& name = pipeline.graph.inputs[i].name();
    if (source.constants[i].empty() && !pipeline.unused_inputs.contains(name)) open.push_back(name);
  }
  if (open.empty()) refuse("no input of the pipeline is left for its URL; remove a constant");
  if (open.size() > 1)
    refuse("its URL feeds one of {}; give each of the others a value under 'constants'", listed(open));
  return pipeline.input_index(open.front());
}

void read_selection(const Item& item, SourceEntry& source) {
  const auto time = [&](std::string_view key) -> std::optional<double> {
    const Item* given = item.find(key);
    if (given == nullptr) return std::nullopt;
    return about("key", *given, [&] { return parse_time(read_text(*given)); });
  };
  source.start = time("start");
  source.end = time("end");
  if (const Item* rate = item.find("rate")) {
    source.rate = Params{{"rate", read_param(*rate, {.name = "rate"})}}.number("rate");
    if (!(source.rate > 0)) refuse("'rate' must be more than 0 frames a second");
  }
  if (const Item* keyframes = item.find("keyframes"))
    source.keyframes =
        Params{{"keyframes", read_param(*keyframes, {.name = "keyframes", .kind = ParamKind::flag})}}.flag("keyframes");
  const OpenOptions all;
  io::check_selection({.start = source.start.value_or(all.start),
                       .end = source.end.value_or(all.end),
                       .rate = source.rate.value_or(0)});
}

SourceEntry read_source(const Document& document, const Item& item, const PipelineFile& pipeline) {
  if (!item.is_scalar())
    check_keys(item, std::vector<std::string>{"url", "constants", "start", "end", "rate", "keyframes"});
  const Item* url = item.is_scalar() ? &item : item.find("url");
  if (url == nullptr || url->text.empty()) refuse("it has no 'url'; give it a URL or a file");
  SourceEntry source{.name = item.key, .url = document.resolve(*url)};
  source.constants.resize(pipeline.graph.inputs.size());
  for (const Item& constant : entries_of(item, "constants")) {
    about("constant", constant, [&] {
      const std::size_t input = pipeline.input_index(constant.key);
      source.constants[input] = read_constant(constant, pipeline.graph.inputs[input].type());
    });
  }
  if (!item.is_scalar()) read_selection(item, source);
  source.input = input_for_url(source, pipeline);
  return source;
}

std::vector<SourceEntry> read_sources(const Document& document, const PipelineFile& pipeline) {
  check_keys(document.root(), std::vector<std::string>{"sources"});
  std::vector<SourceEntry> sources;
  for (const Item& item : entries_of(document.root(), "sources")) {
    // The name stands in every message and result, and a URL may hold a password.
    if (item.key.empty() || is_url(item.key)) refuse_at(item.line, "a source needs a name; write 'NAME: URL'");
    sources.push_back(about("source", item, [&] { return read_source(document, item, pipeline); }));
  }
  return sources;
}

}

SourceEntry read_source(const std::string& name, std::string_view text, const PipelineFile& pipeline) {
  const Document document(Item::map(), {});
  try {
    if (name.empty() || is_url(name)) refuse("a source needs a name that is no URL");
    Item item = parse_yaml(text);
    item.key = name;
    return read_source(document, item, pipeline);
  } catch (const ParseError& error) {
    throw UsageError(error.what());
  }
}

}

namespace skerry {

std::vector<SourceEntry> load_sources_file(const std::string& path, const PipelineFile& pipeline) {
  const pipeline_file::Document document(path);
  return document.reading([&] { return pipeline_file::read_sources(document, pipeline); });
}

}
