#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "core/demand.hpp"
#include "runtime/paired_source.hpp"
#include "runtime/runtime.hpp"
#include "skerry/stream.hpp"

namespace skerry {

/// One frame from each source of a feed.
struct Reading {
  std::vector<Data> inputs;
  /// The leading source's frame, without its data, and with the first error of any.
  Frame frame;
  std::string source;
  bool live = false;
  bool single = false;
  /// Its number in its source.
  std::int64_t index = 0;
  /// It came without pixels, since the last plan reads none on its tick.
  bool unread = false;
  Substitute substitute;
};

/// Pairs the frames of a feed's sources. The first source that is a sequence leads.
class FeedReader {
 public:
  FeedReader(Feed feed, Runtime& runtime);

  /// Nothing at the end. A source that throws gives one more reading, with the error.
  std::optional<Reading> read();
  /// The plan for a reading that has no error. The source is told what that plan reads of it.
  std::shared_ptr<const LoadedPlan> plan_for(Reading& reading);
  /// Takes that back, since another stream or the user may go on reading the source.
  void finish() { set_plan(nullptr); }
  /// Goes on with another pipeline, whose inputs `feed` feeds, and rearranges the last reading for it. The reading must
  /// be good and have its pixels. A source that is new must be `single`.
  void rebind(Feed feed, Runtime& runtime, Reading& reading);
  /// From any thread.
  void cancel();
  /// Whether all its sequences are files on disk, so that reading them computes and does not wait.
  bool reads_files() const;
  /// The input of the first sequence, or the number of inputs if there is none.
  std::size_t leader() const { return leader_; }

 private:
  void find_leader();
  void set_plan(std::shared_ptr<const LoadedPlan> plan);
  void choose_plan(Reading& reading);
  void settle_size(Reading& reading);
  bool read_into(Reading& reading);
  std::optional<Frame> read_source(std::size_t index, const Reading& reading);
  std::optional<Frame> read_numbered(std::size_t index, const Reading& reading);

  Runtime* runtime_;
  /// Keeps `cancel` from meeting `rebind`.
  std::mutex mutex_;
  Feed feed_;
  std::vector<SourceInfo> infos_;
  /// What each `single` source gave.
  std::vector<std::optional<Frame>> held_;
  /// For each live source beside a live leader, from its second frame on.
  std::vector<std::unique_ptr<PairedSource>> paired_;
  /// The number of each source's next frame.
  std::vector<std::int64_t> next_;
  /// The first source that is a sequence, and whether it leaves frames out.
  std::size_t leader_ = 0;
  bool partial_ = false;
  /// The source that hears the demand. Beside a second sequence, whose format may change on any frame, none does.
  std::optional<std::size_t> told_;
  std::shared_ptr<const LoadedPlan> plan_;
  Demand demand_;
  std::int64_t count_ = 0;
  bool ended_ = false;
};

}
