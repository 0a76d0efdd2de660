#include "job/text_output.hpp"

#include "core/fail.hpp"

namespace skerry::job {

class TextOutput::File {
 public:
  File(std::string path, std::optional<std::int64_t> kept, std::shared_ptr<const io::Framing> framing)
      : path(std::move(path)), kept_(kept), framing_(std::move(framing)) {}

  io::TextFile& opened() {
    if (!file_) file_.emplace(path, kept_, framing_);
    return *file_;
  }

  void end(Ending ending) {
    if (ending == Ending::finish) opened().finish();
    if (ending == Ending::keep_unfinished && file_) file_->keep_unfinished();
    if (ending == Ending::set_aside && file_) file_->set_aside();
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
    : file_(std::make_shared<File>(path, kept, std::move(framing))),
      queue_({.name = path == "-" ? "standard output" : path, .capacity = capacity, .may_block = io::may_block(path)},
             std::move(statistics)) {
  if (!kept && (path == "-" || !io::may_block(path))) file_->opened();
}

bool TextOutput::write(std::string text, SinkQueue::WhenFull when_full, const std::atomic<bool>& stopping) {
  used_ = true;
  const std::size_t bytes = text.size();
  return queue_.push(
      no_frame(), [file = file_, text = std::move(text)] { file->opened().write(text); }, bytes, when_full, stopping);
}

void TextOutput::fail(const std::exception_ptr& error, const std::atomic<bool>& stopping) {
  const auto end = [file = file_, error] {
    file->end(Ending::keep_unfinished);
    std::rethrow_exception(within(file->path == "-" ? "standard output" : file->path, error));
  };
  queue_.push(no_frame(), end, 0, SinkQueue::WhenFull::wait, stopping);
}

void TextOutput::close(Ending ending, const std::atomic<bool>& stopping) {
  queue_.close(no_frame(), [file = file_, ending] { file->end(ending); }, stopping);
  // After a failure, this removes a partial file with nothing in it.
  file_.reset();
}

}
