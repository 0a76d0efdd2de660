#include "job/text_output.hpp"

#include "core/fail.hpp"
#include "job/reporter.hpp"

namespace skerry::job {
namespace {

void end_file(io::TextFile& file, TextOutput::Ending ending) {
  if (ending == TextOutput::Ending::finish) file.finish();
  if (ending == TextOutput::Ending::keep_unfinished) file.keep_unfinished();
  if (ending == TextOutput::Ending::set_aside) file.set_aside();
}

SinkQueue::Options queue_for(const std::shared_ptr<TextSegments>& segments, std::size_t capacity) {
  SinkQueue::Options options{.name = segments->pattern(), .capacity = capacity};
  if (!segments->rotates()) return options;
  // Any other failure is that of one segment.
  options.is_fatal = is_usage_error;
  options.when_idle = [segments] { segments->finish_if_lapsed(); };
  return options;
}

}

class TextOutput::File {
 public:
  File(std::string path, std::optional<std::int64_t> kept, std::shared_ptr<const io::Framing> framing)
      : path(std::move(path)), kept_(kept), framing_(std::move(framing)) {}

  io::TextFile& opened() {
    if (!file_) file_.emplace(path, kept_, framing_);
    return *file_;
  }

  void end(Ending ending) {
    if (file_ || ending == Ending::finish) end_file(opened(), ending);
    file_.reset();
  }

  const std::string path;

 private:
  std::optional<std::int64_t> kept_;
  std::shared_ptr<const io::Framing> framing_;
  std::optional<io::TextFile> file_;
};

TextOutput::TextOutput(const std::string& path, std::size_t capacity, std::shared_ptr<Statistics> statistics,
                       std::optional<std::int64_t> kept, std::shared_ptr<const io::Framing> framing)
    : name_(path == "-" ? "standard output" : path),
      file_(std::make_shared<File>(path, kept, std::move(framing))),
      queue_({.name = name_, .capacity = capacity, .may_block = io::may_block(path)}, std::move(statistics)) {
  if (!kept && (path == "-" || !io::may_block(path))) file_->opened();
}

TextOutput::TextOutput(std::shared_ptr<TextSegments> segments, std::size_t capacity,
                       std::shared_ptr<Statistics> statistics)
    : name_(segments->pattern()),
      segments_(std::move(segments)),
      queue_(queue_for(segments_, capacity), std::move(statistics)) {}

bool TextOutput::write(std::string text, SinkQueue::WhenFull when_full, const std::atomic<bool>& stopping) {
  used_ = true;
  const std::size_t bytes = text.size();
  auto write = [file = file_, segments = segments_, text = std::move(text)] {
    if (segments) return segments->write(text);
    file->opened().write(text);
  };
  return queue_.push(no_frame(), std::move(write), bytes, when_full, stopping);
}

void TextOutput::write(io::Moment moment, std::string text, SinkQueue::WhenFull when_full,
                       const std::atomic<bool>& stopping) {
  if (!segments_) {
    if (!text.empty()) write(std::move(text), when_full, stopping);
    return;
  }
  used_ = true;
  // Even without text it takes room.
  const std::size_t bytes = text.size() + sizeof(FrameInfo);
  queue_.push(
      no_frame(), [segments = segments_, moment, text = std::move(text)] { segments->write(moment, text); }, bytes,
      when_full, stopping);
}

SinkQueue::Write TextOutput::ender(Ending ending) const {
  if (!segments_) return [file = file_, ending] { file->end(ending); };
  return [segments = segments_, ending] { segments->end([&](io::TextFile& file) { end_file(file, ending); }); };
}

void TextOutput::fail(const std::exception_ptr& error, const std::atomic<bool>& stopping) {
  const auto end = [keep = ender(Ending::keep_unfinished), name = name_, error] {
    keep();
    std::rethrow_exception(within(name, error));
  };
  queue_.push(no_frame(), end, 0, SinkQueue::WhenFull::wait, stopping);
}

void TextOutput::close(Ending ending, const std::atomic<bool>& stopping) {
  queue_.close(no_frame(), ender(ending), stopping);
  // After a failure, this removes a partial file with nothing in it.
  file_.reset();
}

}
