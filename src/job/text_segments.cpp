#include "job/text_segments.hpp"

#include "core/fail.hpp"
#include "io/sinks/file_names.hpp"

namespace skerry::job {
namespace {

template <class Action>
std::exception_ptr error_of(const Action& action) {
  try {
    action();
    return nullptr;
  } catch (const Error&) {
    return std::current_exception();
  }
}

}

TextSegments::TextSegments(std::string pattern, double length, std::shared_ptr<const io::Framing> framing,
                           std::shared_ptr<io::FileGuard> guard, std::shared_ptr<io::DiskBudget> disk)
    : pattern_(std::move(pattern)),
      rotates_(length > 0),
      segmenter_(length),
      framing_(std::move(framing)),
      guard_(std::move(guard)),
      disk_(std::move(disk)) {}

void TextSegments::write(io::Moment moment, std::string_view text) {
  last_ = moment;
  std::exception_ptr earlier;
  if (segmenter_.begins_segment(moment)) {
    earlier = error_of([&] { finish(); });
    open(moment);
  }
  if (const std::exception_ptr error = file_ ? error_of([&] { file_->write(text); }) : nullptr) {
    end([](io::TextFile& file) { file.keep_unfinished(); });
    std::rethrow_exception(error);
  }
  if (earlier) std::rethrow_exception(earlier);
}

void TextSegments::write(std::string_view text) { write(last_.value_or(io::Moment::now()), text); }

void TextSegments::open(io::Moment moment) {
  path_ = guard_->open_new(io::filled(pattern_, {{io::time_field, moment.name()}}), "the results",
                           [&](const std::string& path) { file_.emplace(path, std::nullopt, framing_); });
  disk_->begin(pattern_, path_);
}

void TextSegments::finish() { end(&io::TextFile::finish); }

void TextSegments::finish_if_lapsed() {
  if (segmenter_.has_lapsed()) finish();
}

void TextSegments::end(const std::function<void(io::TextFile&)>& ending) {
  if (!file_) return;
  const std::exception_ptr error = error_of([&] { ending(*file_); });
  const bool is_whole = file_->is_finished();
  has_finished_one_ = has_finished_one_ || is_whole;
  file_.reset();
  disk_->add(pattern_, path_, is_whole);
  if (error) std::rethrow_exception(error);
}

}
