#pragma once

#include "compare/output_score.hpp"

namespace skerry::comparing {

/// The agreement of all the outputs that two pipelines share, from their results.
class Scores {
 public:
  /// Whether a frame of a feed is compared. Events are counted on all frames.
  using Choice = std::function<bool(int feed, std::int64_t frame)>;

  Scores(std::vector<std::string> outputs, float least_score, Choice choice = {});

  /// The results of one frame, in frame order. One is null if its side did not read that frame.
  void add(Both<const Result*> results);
  /// After the last frame of each feed.
  void end_feed();

  std::vector<OutputAgreement> agreements() const;
  /// The messages of the first few failures.
  const std::vector<std::string>& errors() const { return errors_; }
  /// The message of the first frame on which only the other side failed, if any.
  const std::optional<std::string>& new_error() const { return new_error_; }
  /// Throws a side's first error if it has given no good frame.
  void check_both_ran() const;

 private:
  struct Side {
    job::Tally tally;
    std::optional<io::EntryRegions> regions;
    std::exception_ptr first_error;
  };

  /// False if the frame failed.
  bool take(Side& side, const Result& result);
  Things things_of(const Side& side, const Result* result, const std::string& output) const;
  void advance_moment(const Result& result);

  std::vector<std::string> outputs_;
  float least_score_;
  Choice choice_;
  std::vector<OutputScore> scores_;
  Both<Side> sides_;
  std::vector<std::string> errors_;
  std::optional<std::string> new_error_;
  int feed_ = 0;

  /// A second of a video, or one picture, and where it began.
  std::int64_t moment_ = 0;
  std::optional<double> moment_time_;
};

}
