// `skerry build`: compiles a bundle for the formats that the inputs have.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "console.hpp"
#include "loaded_pipeline.hpp"
#include "skerry/bundle.hpp"

namespace skerry::cli {
namespace {

using Format = std::vector<Type>;
/// One example of each format, under its name.
using Formats = std::map<std::string, Format>;

void add(Formats& formats, const Format& format) {
  std::string name;
  for (const Type& type : format) {
    if (!type.known()) continue;
    name += name.empty() ? "" : " with ";
    name += type.kind() == Kind::image ? to_string(type.format()) : to_string(type);
  }
  formats.emplace(name, format);
}

/// A video shows its format in its first frame, but each picture of a folder or a list may have its own.
void add_formats(Formats& formats, const FeedSpec& feed, int threads) {
  Feed unread;
  std::vector<Data> first;
  for (const SourceSpec& spec : feed.sources) {
    const std::shared_ptr<Source> source = open_alone(spec, threads);
    const Frame frame = source ? first_good_frame(*source) : Frame{.data = spec.constant};
    first.push_back(frame.data);
    unread.push_back(frame.origin.empty() ? nullptr : source);
  }
  Format format = types_of(first);
  add(formats, format);
  while (std::ranges::any_of(unread, [](const auto& source) { return source != nullptr; })) {
    for (std::size_t input = 0; input < unread.size(); ++input) {
      const std::optional<Frame> frame = unread[input] ? unread[input]->read() : std::nullopt;
      if (frame && !frame->error) format[input] = frame->data.type();
      if (!frame) unread[input] = nullptr;
    }
    add(formats, format);
  }
}

}

int build(const PipelineArguments& arguments, const BuildOptions& options) {
  const LoadedPipeline loaded(arguments);
  std::vector<std::string> inputs = loaded.own_files();
  for (const FeedSpec& feed : loaded.feeds)
    for (const SourceSpec& source : feed.sources) inputs.push_back(source.url);
  check_output_path(options.output, inputs);

  Formats formats;
  for (const FeedSpec& feed : loaded.feeds) add_formats(formats, feed, loaded.pipeline.codec_threads());
  std::vector<Format> examples;
  std::string names;
  for (const auto& [name, example] : formats) {
    examples.push_back(example);
    if (!name.empty()) names += (names.empty() ? ", for " : "; ") + name;
  }
  save_bundle(loaded.pipeline, examples, options.output, {.arch = options.arch});
  tell(fmt::format("wrote {}{}", options.output, names));
  return 0;
}

}
