#pragma once

#include "io/sinks/disk_budget.hpp"
#include "io/sinks/file_guard.hpp"
#include "io/sinks/segmenter.hpp"
#include "io/sinks/text_file.hpp"

namespace skerry::job {

/// The files of results with `{time}` in their name. Only their queue's writes use it.
class TextSegments {
 public:
  TextSegments(std::string pattern, double length, std::shared_ptr<const io::Framing> framing,
               std::shared_ptr<io::FileGuard> guard, std::shared_ptr<io::DiskBudget> disk);

  /// A frame's text, which may be empty. A failure ends its segment, whose further text is ignored.
  void write(io::Moment moment, std::string_view text);
  /// Text that belongs to the last frame.
  void write(std::string_view text);
  /// Finishes a segment whose time is over, when no frame comes to do that.
  void finish_if_lapsed();
  /// Ends the present segment in the way that `ending` does, if there is one.
  void end(const std::function<void(io::TextFile&)>& ending);

  const std::string& pattern() const { return pattern_; }
  bool rotates() const { return rotates_; }
  bool has_finished_one() const { return has_finished_one_; }

 private:
  void open(io::Moment moment);
  void finish();

  std::string pattern_;
  bool rotates_;
  io::Segmenter segmenter_;
  std::shared_ptr<const io::Framing> framing_;
  std::shared_ptr<io::FileGuard> guard_;
  std::shared_ptr<io::DiskBudget> disk_;
  std::optional<io::Moment> last_;
  std::string path_;
  std::optional<io::TextFile> file_;
  bool has_finished_one_ = false;
};

}
