#pragma once

#include <filesystem>
#include <map>

#include "io/pipeline_file/yaml.hpp"
#include "skerry/pipeline_file.hpp"

namespace skerry::quantizing {

/// A pipeline file, with its settings and the files that it imports, in a form that works from any folder. It keeps the
/// file's own steps and functions, so that `--set` still finds them, and names all other files by absolute paths.
class PipelineCopy {
 public:
  /// By the comment that the file begins with.
  static bool has_written(const std::filesystem::path& file);

  /// `loaded` is what the file gave with these options.
  PipelineCopy(const std::string& path, const PipelineFileOptions& options, const PipelineFile& loaded);

  /// The pipeline file's own comes last.
  std::vector<std::string> names() const;
  /// `models` has new paths, by the models' names. Gives the pipeline file's path.
  std::string write(const std::filesystem::path& folder, const std::map<std::string, std::string>& models) const;

 private:
  using Item = pipeline_file::Item;

  void relocate(Item& root, const std::filesystem::path& folder);
  void relocate_arrays(Item& item, const std::filesystem::path& folder) const;
  /// Gives the name of its copy.
  std::string copy_import(const std::filesystem::path& path);

  std::filesystem::path name_;
  std::vector<std::string> files_read_;
  Item root_;
  /// The copies by their names, and those by the files' real paths.
  std::map<std::string, Item> imports_;
  std::map<std::filesystem::path, std::string> import_names_;
};

}
