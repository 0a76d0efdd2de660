#include "job/clip_options.hpp"

#include <algorithm>
#include <cmath>

#include "core/hiding.hpp"
#include "core/node.hpp"
#include "io/paths.hpp"
#include "io/sinks/entries.hpp"
#include "io/sinks/file_guard.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/file_sink.hpp"
#include "job/clip_writer.hpp"

namespace skerry::job {
namespace {

void check_path(const ClipSpec& clip, const std::vector<ClipSpec>& all) {
  const std::string& path = clip.path;
  io::refuse_url(path, clips_of(clip));
  if (const std::string extension = io::extension_of(path); extension != ".mp4" && extension != ".mkv")
    refuse("{}: a clip's name must end in .mp4 or .mkv, which says how to write it", path);
  if (!io::has_field(path, io::time_field) && !io::has_field(path, io::frame_field))
    refuse("{}: each clip needs a name of its own; put {{time}} or {{frame}} in it", path);
  if (io::has_field(path, io::index_field) || io::has_field(path, io::id_field))
    refuse("{}: a clip is of whole frames; take {{index}} and {{id}} out of its name", path);
  if (std::ranges::count(all, path, &ClipSpec::path) > 1)
    refuse("{}: two kinds of clip would share these names; give each its own", path);
}

}

void check_clips(const JobOptions& options, const Graph& graph, Reporter& reporter) {
  for (const ClipSpec& clip : options.clips) {
    check_path(clip, options.clips);
    for (const double seconds : {clip.before, clip.after})
      if (!(seconds >= 0) || std::isinf(seconds))
        refuse("{}: {} s cannot come before or after an event; give 0 or more", clips_of(clip), seconds);
    io::check_save(clip.events, clip.path, options.quality);
  }
  if (std::ranges::none_of(options.clips, [](const ClipSpec& clip) { return clip.picture.empty(); })) return;
  if (std::ranges::any_of(in_order(graph.outputs), [](const Value& step) { return hides(*step.node().operation.op); }))
    reporter.note_once(
        "clips are copied from the source, so they show what this pipeline hides; name the output to take instead, "
        "with --clip-from or `picture`");
}

void check_clip_types(const ClipSpec& clip, std::span<const std::string> names, std::span<const Type> types) {
  const auto is_image = [&](const std::string& output) {
    const auto name = std::ranges::find(names, output);
    if (name == names.end()) return false;
    const Type& type = types[name - names.begin()];
    return type.kind() == Kind::image && !type.is_list();
  };
  if (is_image(clip.events))
    refuse("'{}' is an image, which cannot say when; name an output of regions, events or a number", clip.events);
  if (!clip.picture.empty() && !is_image(clip.picture))
    refuse("'{}' is not one image for each frame, so it cannot be encoded; name an output that is", clip.picture);
}

void check_clip_types(const JobOptions& options, const Pipeline& pipeline, std::span<const Type> inputs) {
  for (const ClipSpec& clip : options.clips)
    io::naming(clips_of(clip),
               [&] { check_clip_types(clip, output_names(pipeline.graph()), pipeline.output_types(inputs)); });
}

bool is_event(const Data& data) {
  if (data.is_list()) return !io::is_blank(data);
  if (data.kind() == Kind::record) return std::ranges::any_of(data.record(), is_event, &Record::value_type::second);
  if (data.kind() != Kind::tensor) return !io::is_blank(data);
  return std::ranges::any_of(data.tensor().numbers(), [](double number) { return number != 0 && !std::isnan(number); });
}

}
