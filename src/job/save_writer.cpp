#include "job/save_writer.hpp"

#include <set>

#include "io/paths.hpp"
#include "io/sinks/disk_budget.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"
#include "job/reporter.hpp"

namespace skerry::job {
namespace {

class FileSave : public SaveWriter {
 public:
  FileSave(SaveSpec spec, io::FileSinkOptions options)
      : spec_(std::move(spec)), options_(std::move(options)), from_folder_(io::is_picture_set(options_.source.path)) {}

  void skip(const FrameInfo& frame, std::int64_t count) override {
    if (count == 0 || options_.skip_empty) return;
    Result failed;
    static_cast<FrameInfo&>(failed) = frame;
    failed.error = std::make_exception_ptr(Error("it was not saved"));
    for (std::int64_t i = 0; i < count; ++i) sink().write(failed, {});
  }

  void write(const Result& result, io::Moment moment) override {
    const Data& data = result[spec_.output];
    const bool has_value = data.is_list() ? !data.list().empty() : !data.empty();
    on_first_value_ = has_value && !has_saved_ && !from_folder_;
    sink().write(result, moment);
    has_saved_ = has_saved_ || has_value;
    has_frames_ = true;
  }

  void finish() override {
    finishing_ = true;
    // A resumed `.npy` that got no new row still gets its name back.
    if (options_.kept_rows > 0) sink().open_early();
    sink().finish();
  }

  void check(const Result& result) override { sink().check(result); }
  void reserve(const std::string& source) override { sink().reserve(source); }

  bool has_written() const override {
    const bool may_be_empty = options_.skip_empty || io::extension_of(spec_.path) == ".csv";
    return has_saved_ || options_.kept_rows > 0 || (may_be_empty && has_frames_);
  }

  /// If a video's first value is refused, so will the others be. Each picture of a folder is a case of its own.
  bool is_ended_by(const std::exception_ptr& error) const override {
    return finishing_ || !sink_ || sink_->broken() || (on_first_value_ && is_usage_error(error));
  }

  std::string name() override { return sink().name(); }
  std::vector<std::string> segment_files() const { return sink_ ? sink_->segment_files() : std::vector<std::string>(); }

 private:
  io::FileSink& sink() {
    if (!sink_) sink_.emplace(spec_.output, spec_.path, options_);
    return *sink_;
  }

  SaveSpec spec_;
  io::FileSinkOptions options_;
  bool from_folder_;
  std::optional<io::FileSink> sink_;
  bool has_frames_ = false;
  bool has_saved_ = false;
  bool on_first_value_ = false;
  bool finishing_ = false;
};

/// Each segment is a save of its own, so nothing of one outlives it, and its failure is not the next one's.
class SegmentedSave : public SaveWriter {
 public:
  SegmentedSave(SaveSpec spec, io::FileSinkOptions options, bool rotates, std::shared_ptr<io::DiskBudget> disk)
      : spec_(std::move(spec)), options_(std::move(options)), rotates_(rotates), disk_(std::move(disk)) {
    options_.link = std::make_shared<io::SegmentLink>();
  }

  void skip(const FrameInfo& frame, std::int64_t count) override {
    if (count > 0) on_segment([&](FileSave& segment) { segment.skip(frame, count); });
  }

  void write(const Result& result, io::Moment moment) override {
    last_ = moment;
    on_segment([&](FileSave& segment) { segment.write(result, moment); });
  }

  void cut(std::optional<io::Moment> next) override {
    if (next) {
      options_.start = next;
      if (!next->is_utc) options_.source.start = next->seconds;
    }
    options_.link->rest = next && !next->is_utc ? next->seconds - last_.seconds : 0;
    is_lost_ = false;
    // One in which no frame had a value leaves no file.
    end_segment(segment_ && segment_->has_written());
  }

  void finish() override {
    options_.link->rest.reset();
    // If no segment had a value either, finishing it says so.
    end_segment(segment_ && (segment_->has_written() || !has_had_value_));
  }

  bool has_written() const override { return has_finished_one_; }
  bool is_ended_by(const std::exception_ptr& /*error*/) const override { return is_ended_; }
  std::string name() override { return spec_.path; }

 private:
  template <class Action>
  void on_segment(const Action& action) {
    if (is_lost_) return;
    if (!segment_) segment_.emplace(spec_, options_);
    try {
      action(*segment_);
      for (const std::string& path : segment_->segment_files())
        if (begun_.insert(path).second) disk_->begin(spec_.path, path);
      has_had_value_ = has_had_value_ || segment_->has_written();
    } catch (...) {
      if (!segment_->is_ended_by(std::current_exception())) throw;
      is_lost_ = true;
      // An output that no such file can hold.
      is_ended_ = !rotates_ || (is_usage_error(std::current_exception()) && !has_had_value_);
      end_segment(false);
      throw;
    }
  }

  void end_segment(bool finishes) {
    if (!segment_) return;
    std::exception_ptr error;
    try {
      if (finishes) segment_->finish();
    } catch (...) {
      error = std::current_exception();
    }
    const bool is_whole = finishes && !error;
    has_finished_one_ = has_finished_one_ || (is_whole && segment_->has_written());
    const std::vector<std::string> files = segment_->segment_files();
    segment_.reset();
    begun_.clear();
    for (const std::string& path : files) disk_->add(spec_.path, path, is_whole);
    if (error) std::rethrow_exception(error);
  }

  SaveSpec spec_;
  io::FileSinkOptions options_;
  bool rotates_;
  std::shared_ptr<io::DiskBudget> disk_;
  std::optional<FileSave> segment_;
  /// Its files that the disk has heard of.
  std::set<std::string> begun_;
  io::Moment last_;
  /// Whether this segment has failed, and whether all would.
  bool is_lost_ = false;
  bool is_ended_ = false;
  bool has_had_value_ = false;
  bool has_finished_one_ = false;
};

class RelaySave : public SaveWriter {
 public:
  RelaySave(SaveSpec spec, io::RelayOptions options)
      : name_(io::without_passwords(spec.path)), sink_(std::move(spec.output), spec.path, std::move(options)) {}

  void write(const Result& result, io::Moment /*moment*/) override { sink_.write(result); }
  void finish() override { sink_.finish(); }
  bool has_written() const override { return sink_.has_delivered(); }
  bool is_ended_by(const std::exception_ptr& /*error*/) const override { return !has_written(); }
  std::string name() override { return name_; }

 private:
  std::string name_;
  io::RelaySink sink_;
};

}

std::shared_ptr<SaveWriter> file_save(SaveSpec spec, io::FileSinkOptions options) {
  return std::make_shared<FileSave>(std::move(spec), std::move(options));
}

std::shared_ptr<SaveWriter> segmented_save(SaveSpec spec, io::FileSinkOptions options, bool rotates,
                                           std::shared_ptr<io::DiskBudget> disk) {
  return std::make_shared<SegmentedSave>(std::move(spec), std::move(options), rotates, std::move(disk));
}

std::shared_ptr<SaveWriter> relay_save(SaveSpec spec, io::RelayOptions options) {
  return std::make_shared<RelaySave>(std::move(spec), std::move(options));
}

}
