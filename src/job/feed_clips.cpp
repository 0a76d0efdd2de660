#include "job/feed_clips.hpp"

#include <algorithm>

#include "io/clips/clip_encoder.hpp"
#include "io/clips/clip_file.hpp"
#include "io/clips/packet_tap.hpp"
#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/frame_clock.hpp"
#include "job/clip_options.hpp"
#include "job/clip_writer.hpp"

namespace skerry::job {

using Rings = std::vector<std::shared_ptr<io::PacketRing>>;

struct FeedClips::Series {
  explicit Series(const ClipSpec& given) : spec(given) {}

  const ClipSpec& spec;
  std::shared_ptr<io::PacketRing> ring = std::make_shared<io::PacketRing>(spec.before, spec.after);
  std::optional<ClipWriter> writer;
};

/// Clips of one picture share it.
struct FeedClips::Encoding {
  Encoding(const ClipSpec& first, Rings rings, const SaveOptions& options, std::shared_ptr<Statistics> statistics)
      : spec(first),
        encoder(std::make_shared<io::ClipEncoder>(std::move(rings), options)),
        queue({.name = clips_of(spec), .capacity = result_queue_capacity}, std::move(statistics)) {}

  const ClipSpec& spec;
  std::shared_ptr<io::ClipEncoder> encoder;
  SinkQueue queue;
};

struct FeedClips::Clocks {
  Clocks(const Result& first, const SourceInfo& info, double period)
      : names(info),
        pictures({.period = period}, io::ClockJumps(first.tags && first.tags->clock_may_jump, "", period)) {}

  io::FrameClock names;
  io::Timeline pictures;
};

FeedClips::FeedClips(Context& context, int feed, bool named, const std::atomic<bool>& cancelled)
    : context_(context), feed_(feed), named_(named), cancelled_(cancelled) {
  Rings copied;
  for (const ClipSpec& spec : context.options.clips) {
    const Series& series = series_.emplace_back(spec);
    if (spec.picture.empty()) copied.push_back(series.ring);
  }
  if (!copied.empty()) tap_ = std::make_shared<PacketTap>(std::move(copied));
}

FeedClips::~FeedClips() = default;

void FeedClips::check(const ClipSpec& spec, const Result& first, const SourceInfo& info) const {
  std::vector<Type> types(first.names().size());
  for (std::size_t output = 0; output < types.size(); ++output) types[output] = first.type(output);
  check_clip_types(spec, first.names(), types);
  if (!spec.picture.empty()) return;
  const std::shared_ptr<const io::CodedTrack> track = tap_->track();
  io::check_can_copy(track.get(), spec.path);
  if (track->orientation() != io::Orientation{} && !io::video_format_of(spec.path)->has_orientation)
    context_.reporter->note_once(info.name + ": players may show its clips turned, since they follow a rotation only " +
                                 "in a .mp4");
}

void FeedClips::open(const Result& first, const SourceInfo& info) {
  clocks_ = std::make_unique<Clocks>(first, info, 1 / (info.rate > 0 ? info.rate : io::default_rate));
  name_ = named_ ? io::whole_name(info.name) : io::short_name(info.name, false);
  live_ = info.live;
  std::erase_if(series_, [&](Series& series) {
    try {
      io::naming(fmt::format("{}: {}", info.name, clips_of(series.spec)), [&] {
        check(series.spec, first, info);
        series.writer.emplace(context_, series.spec, series.ring);
      });
      series.ring->set_live(live_);
      return false;
    } catch (const Error&) {
      series.ring->close();
      // With no other feed or taker to go on for, a wrong option ends the job.
      if (context_.feed_count == 1 && !context_.options.keep_open && !context_.options.pull) throw;
      context_.report_sink_failure(failure_of(Failure::Scope::sink, first, std::current_exception()));
      return true;
    }
  });

  std::map<std::string, std::pair<const ClipSpec*, Rings>> by_picture;
  for (const Series& series : series_)
    if (!series.spec.picture.empty())
      by_picture.try_emplace(series.spec.picture, &series.spec, Rings()).first->second.second.push_back(series.ring);
  const SaveOptions options{info, context_.options.quality, context_.codec_threads(context_.open_feeds)};
  for (auto& [picture, use] : by_picture)
    encodings_.emplace_back(*use.first, std::move(use.second), options, context_.statistics);
}

/// A failed frame is no event, but a copy's time goes on.
void FeedClips::pass_over(const Result& failed) {
  if (!tap_) return;
  const double position = tap_->position_of(failed.time);
  for (const Series& series : series_)
    if (series.spec.picture.empty()) series.ring->judge(position, std::nullopt);
}

void FeedClips::write(const Result& result, const SourceInfo& info) {
  if (series_.empty()) return;
  if (result.error) return pass_over(result);
  if (!clocks_) open(result, info);
  last_frame_ = result;
  const io::Moment moment = clocks_->names.at(result);
  const io::Timeline::Stamp stamp{result.time, result.utc};
  const double among_pictures = clocks_->pictures.advance(stamp, clocks_->pictures.step_to(stamp, nullptr));
  const double in_source = tap_ ? tap_->position_of(result.time) : 0;

  for (const Series& series : series_) {
    const ClipSpec& spec = series.spec;
    std::optional<io::PacketRing::Clip> clip;
    if (is_event(result[spec.events])) {
      clip = {result, io::filled(spec.path, {{io::source_field, name_},
                                             {io::frame_field, std::to_string(result.frame)},
                                             {io::time_field, moment.name()}})};
    }
    if (!series.ring->judge(spec.picture.empty() ? in_source : among_pictures, std::move(clip)))
      context_.count_unwritten(feed_, clips_of(spec));
    while (!cancelled_ && series.ring->await_writer()) {
    }
  }
  for (Encoding& encoding : encodings_) encode(encoding, result, among_pictures);
}

void FeedClips::encode(Encoding& encoding, const Result& result, double position) {
  // Where the output was skipped, the picture before it stays.
  const Data& picture = result[encoding.spec.picture];
  if (picture.empty()) return;
  const auto write = [encoder = encoding.encoder, data = picture, tags = result.tags, position] {
    encoder->write(data, tags.get(), position);
  };
  const bool may_drop = live_ && !context_.options.keep_all;
  // A write that is waited for runs on this thread.
  std::unique_lock turn(context_.saving, std::defer_lock);
  if (!may_drop) turn.lock();
  const SinkQueue::WhenFull when_full = may_drop ? SinkQueue::WhenFull::drop : SinkQueue::WhenFull::wait;
  if (!encoding.queue.push(result, write, weight_of(result), when_full, cancelled_))
    context_.count_unwritten(feed_, clips_of(encoding.spec));
  collect_failures(encoding);
}

void FeedClips::collect_failures(Encoding& encoding) {
  for (const Failure& failure : encoding.queue.take_failures())
    context_.report_sink_failure(
        failure_of(failure.scope, failure.frame, within(clips_of(encoding.spec), failure.error)));
}

void FeedClips::finish() {
  if (tap_) tap_->disconnect();
  for (Encoding& encoding : encodings_) {
    encoding.queue.close(last_frame_, [encoder = encoding.encoder] { encoder->finish(); }, cancelled_);
    collect_failures(encoding);
  }
  encodings_.clear();
  for (Series& series : series_) series.ring->close();
  for (Series& series : series_)
    if (series.writer) series.writer->finish(last_frame_, cancelled_);
  series_.clear();
  tap_.reset();
}

bool FeedClips::any_working() const { return !series_.empty(); }

}
