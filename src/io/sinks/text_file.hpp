#pragma once

#include <memory>

#include "io/sinks/output_file.hpp"

namespace skerry::io {

/// What a file has round its pieces of text, as a table's header or a JSON array's brackets and commas.
class Framing {
 public:
  virtual ~Framing() = default;

  /// It is asked for only once there is a piece to write, or the file ends.
  virtual std::string head() const { return {}; }
  virtual std::string separator() const { return {}; }
  virtual std::string tail() const { return {}; }
};

/// An `OutputFile` of text that names itself in its errors. When a write fails, the earlier writes stay in the partial
/// file, so that it never ends within a line.
class TextFile {
 public:
  /// With `kept`, it appends to that many bytes of an earlier run's file.
  explicit TextFile(const std::string& path, std::optional<std::int64_t> kept = {},
                    std::shared_ptr<const Framing> framing = {});

  /// Only before the first write.
  void set_framing(std::shared_ptr<const Framing> framing) { framing_ = std::move(framing); }
  void write(std::string_view text);
  void finish();
  bool is_finished() const { return is_finished_; }
  /// Leaves what was written as the partial file.
  void keep_unfinished() { file_->keep(size_); }
  void set_aside() { file_->set_aside(); }

 private:
  void append(std::string_view text);
  template <class Action>
  void attempt(const Action& action);

  std::string name_;
  std::int64_t size_;
  std::shared_ptr<const Framing> framing_;
  bool has_head_ = false;
  bool is_finished_ = false;
  std::unique_ptr<OutputFile> file_;
};

}
