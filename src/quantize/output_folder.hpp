#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace skerry::quantizing {

/// A folder whose new files are made in a hidden one within it, and moved out when all are whole. Without `publish`, it
/// is left as it was.
class OutputFolder {
 public:
  explicit OutputFolder(std::filesystem::path folder);
  OutputFolder(const OutputFolder&) = delete;
  OutputFolder& operator=(const OutputFolder&) = delete;
  ~OutputFolder();

  const std::filesystem::path& staging() const { return staging_; }
  /// The last of the names is the file that makes the folder look whole.
  void publish(const std::vector<std::string>& names) const;

 private:
  void remove_what_was_made() const;

  std::filesystem::path folder_;
  std::filesystem::path staging_;
  /// The folders that did not exist, innermost first.
  std::vector<std::filesystem::path> made_;
};

}
