#pragma once

#include <gmock/gmock.h>

#include <condition_variable>
#include <mutex>
#include <nlohmann/json.hpp>

#include "skerry/job.hpp"
#include "skerry/push_source.hpp"
#include "support/support.hpp"

namespace skerry::test {

using Json = nlohmann::json;

/// A gray picture of this width, four rows high.
Image picture(int width);

/// Whether `condition` comes true, given ample time.
bool eventually(const std::function<bool()>& condition);

/// Remembers what it is given. While it is shut, `write` waits.
class GatedSink : public Sink {
 public:
  explicit GatedSink(bool shut = false) : shut_(shut) {}

  void write(const Result& result) override;
  void finish() override { finished = true; }
  void open();
  std::vector<std::int64_t> frames_of(int feed) const;

  std::atomic<bool> finished = false;

 private:
  mutable std::mutex mutex_;
  std::condition_variable opened_;
  bool shut_;
  std::vector<FrameInfo> frames_;
};

/// Its pipeline needs no machine code. It has the outputs `width`, from a step that refuses pictures narrower than 4
/// and fails on those 13 wide, and `frame`.
class JobFixture : public testing::Test {
 protected:
  JobFixture();

  /// With these options, and callbacks that fill `failures` and `notes`.
  Job start(std::vector<FeedSpec> feeds, JobOptions options = {});
  /// The same, to its end.
  JobStats run(std::vector<FeedSpec> feeds, JobOptions options = {});

  /// Each writes a file in the folder, and gives its path. A `.jpg` has colours, and the others are gray.
  std::string png(const std::string& name, int width) const;
  std::string video(const std::string& name, int frames, int width = 16) const;

  std::string contents(const std::string& name) const;
  std::vector<Json> lines(const std::string& name) const;
  /// The `source` of each of those lines.
  std::vector<std::string> sources(const std::string& name) const;
  /// Sorted, with those in folders.
  std::vector<std::string> files() const;
  /// How many frames can be decoded.
  int frames_in(const std::string& name) const;
  std::vector<double> numbers_in(const std::string& name) const;

  ScratchFolder folder;
  Pipeline pipeline;
  /// To be read once the job has ended.
  std::vector<Failure> failures;
  std::vector<std::string> notes;
};

/// Pushes frames into a live source, one result at a time, so that the stream drops none.
void film(PushSource& camera, const Job& job, int feed, const std::vector<Data>& frames);

/// While it lives, no file can grow beyond this size.
class FullDisk {
 public:
  explicit FullDisk(std::size_t bytes);
  FullDisk(const FullDisk&) = delete;
  FullDisk& operator=(const FullDisk&) = delete;
  ~FullDisk();

 private:
  std::size_t before_;
};

}
