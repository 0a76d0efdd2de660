#pragma once

#include <deque>
#include <string>
#include <vector>

#include "core/node.hpp"
#include "io/pipeline_file/parse_error.hpp"

namespace skerry::pipeline_file {

/// A YAML file, after the settings that change it, with the files that it imports. Their lines are numbered on from
/// its own, so that a line alone says where a value stands.
class Document {
 public:
  using ReadText = std::string (*)(const std::string& path);

  explicit Document(std::string path, std::vector<std::string> settings = {}, ReadText read_import = nullptr);
  /// For a program's expression, which has no file.
  Document(Item root, std::vector<Item> imported_models);

  const std::string& path() const { return files_.front().path; }
  const Item& root() const { return files_.front().root; }
  /// The models that settings change although the file has none of those names. They must be imported.
  const std::vector<Item>& models_from_settings() const { return models_from_settings_; }

  /// These give the root of one more file, which lives as long as the document.
  const Item& add_file(const std::string& path);
  const Item& add_text(std::string name, std::string_view text);

  /// Its text is "FILE:LINE", or names the setting that made the value.
  FilePlace place(int line) const;
  /// A path that the item names, which is relative to the folder of its file. URLs stay as they are.
  std::string resolve(const Item& path) const;

  /// Runs `action`, and turns its `ParseError` into an error that starts with the place.
  template <class Action>
  decltype(auto) reading(const Action& action) const {
    try {
      return action();
    } catch (const ParseError& error) {
      report(error);
    }
  }

 private:
  struct File {
    std::string path;
    /// Its line N has the number `offset + N`.
    int offset = 0;
    Item root;
  };

  const File& file_at(int line) const;
  void apply_setting(std::string_view setting, int line);
  [[noreturn]] void report(const ParseError& error) const;

  std::deque<File> files_;
  std::vector<std::string> settings_;
  ReadText read_import_ = nullptr;
  std::vector<Item> models_from_settings_;
  /// Of all the files together.
  std::size_t bytes_ = 0;
  std::size_t values_ = 0;
};

bool is_url(std::string_view path);

}
