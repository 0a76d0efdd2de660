#pragma once

#include <string>
#include <vector>

#include "core/node.hpp"
#include "io/pipeline_file/parse_error.hpp"

namespace skerry::pipeline_file {

/// A YAML file, after the settings that change it.
class Document {
 public:
  explicit Document(std::string path, std::vector<std::string> settings = {});

  const Item& root() const { return root_; }
  /// Its text is "FILE:LINE", or names the setting that made the value.
  FilePlace place(int line) const;
  /// A path that the document names, which is relative to its folder. URLs stay as they are.
  std::string resolve(const std::string& path) const;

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
  [[noreturn]] void report(const ParseError& error) const;

  std::string path_;
  std::vector<std::string> settings_;
  Item root_;
};

bool is_url(std::string_view path);

}
