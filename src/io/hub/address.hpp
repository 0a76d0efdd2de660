#pragma once

#include <filesystem>
#include <string>

namespace skerry::io::hub {

/// What "hf://[KIND/]OWNER/REPO[@REVISION]/FILE" names. No part can lead out of a folder.
struct Address {
  static Address parse(const std::string& text);

  /// Of a file in this repository, at that revision.
  std::string url(const std::filesystem::path& of_file, const std::string& at_revision) const;
  /// The path in the repository of `name`, which is relative to the folder of `file`. Throws if it lies outside.
  std::filesystem::path beside(const std::string& name) const;

  /// "models", "datasets" or "spaces".
  std::string kind = "models";
  std::string owner;
  std::string repository;
  /// It may hold slashes, as in "refs/pr/1".
  std::string revision = "main";
  /// As the address spells it, which may be "refs%2Fpr%2F1".
  std::string written_revision = "main";
  std::filesystem::path file;
};

}  // namespace skerry::io::hub
