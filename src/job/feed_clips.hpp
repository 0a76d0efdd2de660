#pragma once

#include <list>

#include "job/context.hpp"

namespace skerry::job {

/// One feed's event clips. Each `ClipSpec` has a ring of packets and a writer. The ring is filled by the source,
/// through a tap, or by an encoder of the output that it names.
class FeedClips {
 public:
  /// `named` is whether the user named the feed. It does not wait for the disk once `cancelled` is set.
  FeedClips(Context& context, int feed, bool named, const std::atomic<bool>& cancelled);
  FeedClips(const FeedClips&) = delete;
  FeedClips& operator=(const FeedClips&) = delete;
  ~FeedClips();

  /// For `OpenOptions::packets`. Null if no clip is copied.
  std::shared_ptr<PacketTap> tap() const { return tap_; }
  /// It throws only to refuse an option.
  void write(const Result& result, const SourceInfo& info);
  void finish();
  /// Whether it may still write a clip.
  bool any_working() const;

 private:
  struct Series;
  struct Encoding;
  struct Clocks;

  void open(const Result& first, const SourceInfo& info);
  void check(const ClipSpec& spec, const Result& first, const SourceInfo& info) const;
  void pass_over(const Result& failed);
  void encode(Encoding& encoding, const Result& result, double position);
  void collect_failures(Encoding& encoding);

  Context& context_;
  const int feed_;
  const bool named_;
  const std::atomic<bool>& cancelled_;
  std::list<Series> series_;
  std::shared_ptr<PacketTap> tap_;

  // These start with the first good frame.
  std::list<Encoding> encodings_;
  std::unique_ptr<Clocks> clocks_;
  std::string name_;
  bool live_ = false;
  FrameInfo last_frame_;
};

}
