#pragma once

#include <atomic>

#include "skerry/job.hpp"

namespace skerry::job {

/// A feed's name, and whether it may be live, as far as can be told without opening it.
SourceInfo expected_info(const FeedSpec& spec);
/// Whether it reads nothing but files, and so can wait for its turn.
bool can_wait(const FeedSpec& spec);

/// The sources of a `FeedSpec`, under the feed's name. They can be read ahead, and remember the types of their frames.
class OpenFeed {
 public:
  /// `completed` fills in the options that the user left to the job. `tap` gets the packets of its first sequence.
  OpenFeed(const FeedSpec& spec, const std::function<OpenOptions(const OpenOptions&)>& completed,
           std::shared_ptr<PacketTap> tap = nullptr);

  /// For a stream.
  Feed sources() const;
  /// The same for another pipeline. `next` has this feed's URLs and sources, at any inputs, and its own constants.
  Feed sources_for(const FeedSpec& next) const;
  /// What decides the feed's name, length and rate: its first sequence, or else its first source.
  SourceInfo info() const;
  /// From any thread.
  void cancel() const;

  /// Reads ahead to each source's first good frame, and returns whether each has one. A stream still gets every frame
  /// and error.
  bool peek() const;
  /// Of each source's first good frame, and unknown where there has been none.
  std::vector<Type> types() const;
  std::vector<Type> types_for(const FeedSpec& next) const;
  /// Whether a source has thrown in place of giving this frame, which ends the feed.
  bool failed_at(std::int64_t frame) const;
  /// Once it has ended: the frames that a live source could not decode after its last.
  std::int64_t dropped_at_end() const;

 private:
  class Member;
  std::vector<std::shared_ptr<Member>> members_for(const FeedSpec& next) const;

  /// Null for an input that has no source.
  std::vector<std::shared_ptr<Member>> members_;
};

}
