#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "io/paths.hpp"
#include "io/sinks/writers.hpp"
#include "io/sources/url.hpp"
#include "skerry/stream.hpp"

namespace skerry {
namespace io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view source_field = "{source}";
constexpr std::string_view frame_field = "{frame}";

using OpenWriter = std::unique_ptr<Writer> (*)(const std::string&, const SaveOptions&);

OpenWriter writer_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mp4") return video_writer;
  if (extension == ".npy") return npy_writer;
  if (extension == ".png" || extension == ".jpg" || extension == ".jpeg") return picture_writer;
  refuse("{}: the name must end in .mp4, .png, .jpg or .npy, which says how to write it", path);
}

/// What `{source}` stands for. Only a picture in a folder keeps the folders above it, so the name never leads outside.
std::string short_name(const std::string& source, bool within_folder) {
  if (source == "-") return "stdin";
  if (const std::string scheme = scheme_of(source); !scheme.empty()) {
    const std::size_t login_end = source.rfind('@');
    std::string name = source.substr(login_end != std::string::npos ? login_end + 1 : scheme.size() + 3);
    std::ranges::replace_if(name, [](unsigned char c) { return !std::isalnum(c) && c != '.' && c != '-'; }, '_');
    return name.substr(0, 100);
  }
  const fs::path path = fs::path(source).lexically_normal();
  const bool stays_inside = within_folder && path.is_relative() && !path.native().starts_with("..");
  const std::string name = stays_inside ? path.parent_path() / path.stem() : path.stem();
  return name.empty() || name == "." || name == ".." ? "source" : name;
}

/// Whether `path` is there already, and is the input or lies within it.
bool is_input(const std::string& path, const std::string& input) {
  std::error_code missing;
  if (input.empty()) return false;
  for (fs::path part = fs::canonical(path, missing); part.has_relative_path(); part = part.parent_path())
    if (fs::equivalent(part, input, missing)) return true;
  return false;
}

class FileSink : public Sink {
 public:
  FileSink(std::string output, std::string pattern, SaveOptions options)
      : output_(std::move(output)),
        pattern_(std::move(pattern)),
        options_(std::move(options)),
        open_(writer_for(pattern_)) {
    std::error_code ignored;
    from_folder_ = fs::is_directory(options_.source.path, ignored);
    file_per_frame_ = holds(frame_field) || (holds(source_field) && (from_folder_ || options_.source.single));
    if (open_ == picture_writer && !file_per_frame_ && options_.source.frames > 1) {
      refuse("{}: a picture holds one frame, and {} has {}; put {{frame}} in the name, or save it as .mp4", pattern_,
             options_.source.name, options_.source.frames);
    }
    if (file_per_frame_) options_.source.single = true;
    // A name that cannot be written is better found before the run.
    if (!holds(source_field) && !holds(frame_field)) file_for(pattern_);
  }

  void write(const Result& result) override {
    const std::string path = path_for(result);
    if (result.error) {
      if (!file_per_frame_) ++failed_frames_[path];
      return;
    }
    const Data& data = result[output_];
    if (file_per_frame_) return write_alone(path, data, result.time);
    fill_failed_frames(path);
    Writer& file = file_for(path);
    naming(context(path), [&] { file.write(data, result.time); });
  }

  void finish() override {
    std::exception_ptr first_error;
    for (const auto& [path, file] : files_) {
      try {
        // A video's last error is the reason that it ended, and no frame.
        if (from_folder_) fill_failed_frames(path);
        file->finish();
      } catch (const Error&) {
        if (!first_error) first_error = within(context(path), std::current_exception());
      }
    }
    files_.clear();
    if (first_error) std::rethrow_exception(first_error);
  }

 private:
  bool holds(std::string_view field) const { return pattern_.find(field) != std::string::npos; }
  std::string context(const std::string& path) const { return fmt::format("saving '{}' to {}", output_, path); }

  std::string path_for(const Result& result) const {
    std::string path;
    for (std::string_view rest = pattern_; !rest.empty();) {
      if (rest.starts_with(source_field)) {
        path += short_name(result.source, from_folder_);
        rest.remove_prefix(source_field.size());
      } else if (rest.starts_with(frame_field)) {
        path += std::to_string(result.frame);
        rest.remove_prefix(frame_field.size());
      } else {
        path += rest.front();
        rest.remove_prefix(1);
      }
    }
    return path;
  }

  std::unique_ptr<Writer> open(const std::string& path) const {
    if (options_.before_open) options_.before_open(path);
    if (is_input(path, options_.source.path)) refuse("{}: it is an input; choose another name", context(path));
    // If this fails, so does opening the file, with the reason.
    std::error_code ignored;
    if (path != pattern_) fs::create_directories(fs::path(path).parent_path(), ignored);
    return naming(context(path), [&] { return open_(path, options_); });
  }

  Writer& file_for(const std::string& path) {
    auto file = files_.find(path);
    if (file == files_.end()) file = files_.emplace(path, open(path)).first;
    return *file->second;
  }

  void fill_failed_frames(const std::string& path) {
    const auto failed = failed_frames_.extract(path);
    for (std::int64_t i = 0; failed && i < failed.mapped(); ++i) file_for(path).write({}, 0);
  }

  void write_alone(const std::string& path, const Data& data, double time) {
    if (data.empty()) return;
    if (!holds(frame_field) && !names_used_.insert(path).second)
      refuse("{}: two inputs get this name; put {{frame}} in it as well", context(path));
    const std::unique_ptr<Writer> file = open(path);
    naming(context(path), [&] {
      file->write(data, time);
      file->finish();
    });
  }

  std::string output_;
  std::string pattern_;
  SaveOptions options_;
  OpenWriter open_;
  bool from_folder_ = false;
  bool file_per_frame_ = false;
  std::map<std::string, std::unique_ptr<Writer>> files_;
  /// For each file, those since its last good frame.
  std::map<std::string, std::int64_t> failed_frames_;
  std::unordered_set<std::string> names_used_;
};

}
}

std::unique_ptr<Sink> save(const std::string& output, const std::string& path, const SaveOptions& options) {
  if (options.quality < 0 || options.quality > 100)
    refuse("{}: the quality must be from 1 to 100, not {}", path, options.quality);
  return std::make_unique<io::FileSink>(output, path, options);
}

}
