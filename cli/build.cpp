#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "console.hpp"
#include "job.hpp"
#include "peek.hpp"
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
void add_formats(Formats& formats, const FeedPlan& plan, const OpenOptions& options) {
  std::vector<Feed> feeds{open_feed(plan, options)};
  Format format = types_of(peek(feeds));
  add(formats, format);
  Feed& unread = feeds[0];
  while (std::ranges::any_of(unread, [](const auto& source) { return source != nullptr; })) {
    for (std::size_t input = 0; input < unread.size(); ++input) {
      const std::optional<Frame> frame = unread[input] ? unread[input]->read() : std::nullopt;
      if (frame && !frame->error) format[input] = frame->data.type();
      if (!frame || frame->origin.empty()) unread[input] = nullptr;
    }
    add(formats, format);
  }
}

}

int build(const JobOptions& job_options, const BuildOptions& options) {
  const Job job(job_options);
  Claims claims;
  job.protect_inputs(claims);
  claims.claim_no_picture(options.output, "-o");

  Formats formats;
  for (const FeedPlan& plan : job.feeds) add_formats(formats, plan, job.options.open);
  std::vector<Format> examples;
  std::string names;
  for (const auto& [name, example] : formats) {
    examples.push_back(example);
    if (!name.empty()) names += (names.empty() ? ", for " : "; ") + name;
  }
  job.located([&] { save_bundle(job.pipeline, examples, options.output, {.arch = options.arch}); });
  tell(fmt::format("wrote {}{}", options.output, names));
  return 0;
}

}
