#include "job/clip_writer.hpp"

#include "core/fail.hpp"
#include "io/clips/clip_file.hpp"

namespace skerry::job {
namespace {

using namespace std::chrono_literals;

/// As for any other file after a stop.
constexpr auto disk_patience = 10s;

}

std::string clips_of(const ClipSpec& spec) { return fmt::format("the clips of '{}'", spec.events); }

/// It owns all that it uses, since a write that is given up may outlive the job.
struct ClipWriter::Work {
  using Clip = io::PacketRing::Clip;

  void write_all() {
    while (const std::optional<Clip> clip = ring->next_clip()) {
      const bool written = try_to_write(*clip);
      const Clip outcome = ring->finish_clip();
      if (outcome.has_hole) {
        report(*clip, "it lacks frames, for which memory had no room; use a faster disk, or more frequent key frames");
      } else if (!written && !failed) {
        report(*clip, spec.picture.empty()
                          ? "no key frame came in time for it, so it was not written; set more frequent key frames"
                          : fmt::format("'{}' had no picture in its time, so it was not written", spec.picture));
      } else if (outcome.starts_late) {
        reporter->note_once(clips_of(spec) + ": memory has no room for all the seconds before an event, so a clip " +
                            "starts later; ask for fewer");
      }
    }
  }

  /// False if there was no packet.
  bool try_to_write(const Clip& clip) {
    bool any = false;
    failed = false;
    // After a failure it still takes the packets, or else each further event of this clip would fail again.
    for (bool more = true; more;) {
      const std::optional<io::TimedPacket> packet = ring->next_packet();
      more = packet.has_value();
      any = any || more;
      if (failed) continue;
      try {
        if (file && (!packet || !file->can_take(*packet))) close();
        if (packet && !file) open(clip.path, *packet);
        if (packet) file->write(*packet);
      } catch (...) {
        const std::exception_ptr error = std::current_exception();
        if (file) file->keep_unfinished();
        forget_file(false);
        report(clip, error);
        failed = true;
      }
    }
    return any;
  }

  /// A clip is never replaced, whichever run or feed wrote it.
  void open(const std::string& wanted, const io::TimedPacket& first) {
    path = guard->open_new(wanted, clips_of(spec), [&](const std::string& name) { file.emplace(name, first); });
    disk->begin(spec.path, path);
  }

  void close() {
    file->finish();
    statistics->add_written(spec.path);
    forget_file(true);
  }

  void forget_file(bool is_whole) {
    file.reset();
    if (!path.empty()) disk->add(spec.path, std::exchange(path, {}), is_whole);
  }

  void report(const Clip& clip, const std::exception_ptr& error) const {
    statistics->add_error(clip.frame.feed);
    reporter->report(failure_of(Failure::Scope::sink, clip.frame, within("the clip " + clip.path, error)));
  }
  void report(const Clip& clip, const std::string& cause) const { report(clip, std::make_exception_ptr(Error(cause))); }

  const ClipSpec spec;
  const std::shared_ptr<io::PacketRing> ring;
  const std::shared_ptr<io::FileGuard> guard;
  const std::shared_ptr<io::DiskBudget> disk;
  const std::shared_ptr<Statistics> statistics;
  const std::shared_ptr<Reporter> reporter;

  // Of the clip at hand.
  std::optional<io::ClipFile> file;
  std::string path;
  bool failed = false;
};

ClipWriter::ClipWriter(Context& context, const ClipSpec& spec, std::shared_ptr<io::PacketRing> ring)
    : work_(new Work{spec, std::move(ring), context.guard, context.disk, context.statistics, context.reporter}) {
  const auto task = std::make_shared<std::packaged_task<void()>>([work = work_] { work->write_all(); });
  done_ = task->get_future();
  thread_ = start_thread("skerry clips", [task] { (*task)(); });
}

ClipWriter::~ClipWriter() {
  work_->ring->close();
  if (thread_.joinable()) thread_.detach();
}

void ClipWriter::finish(const FrameInfo& frame, const std::atomic<bool>& stopping) {
  work_->ring->close();
  const Work::Clip all{.frame = frame, .path = work_->spec.path};
  for (Clock::time_point calm_until = Clock::now(); done_.wait_for(50ms) != std::future_status::ready;) {
    if (!stopping) calm_until = Clock::now();
    if (Clock::now() > calm_until + disk_patience)
      return work_->report(all, "it was still blocked after the stop, so it is unfinished; check the disk");
  }
  thread_.join();
  try {
    done_.get();
  } catch (...) {
    work_->report(all, std::current_exception());
  }
}

}
