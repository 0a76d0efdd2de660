#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "io/paths.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/input_files.hpp"
#include "io/sinks/writers.hpp"
#include "io/sources/sources.hpp"
#include "skerry/stream.hpp"

namespace skerry {
namespace io {
namespace {

namespace fs = std::filesystem;

using OpenWriter = std::unique_ptr<Writer> (*)(const std::string&, const SaveOptions&);

OpenWriter writer_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (extension == ".mp4") return video_writer;
  if (extension == ".npy") return npy_writer;
  if (extension == ".png" || extension == ".jpg" || extension == ".jpeg") return picture_writer;
  refuse("{}: the name must end in .mp4, .png, .jpg or .npy, which says how to write it", path);
}

class FileSink : public Sink {
 public:
  FileSink(std::string output, std::string pattern, SaveOptions options)
      : output_(std::move(output)),
        pattern_(std::move(pattern)),
        options_(std::move(options)),
        open_(writer_for(pattern_)),
        inputs_(options_.source.path) {
    std::error_code ignored;
    from_folder_ = fs::is_directory(options_.source.path, ignored) || is_list_file(options_.source.path);
    file_per_entry_ = holds(index_field) || holds(id_field);
    file_per_frame_ =
        file_per_entry_ || holds(frame_field) || (holds(source_field) && (from_folder_ || options_.source.single));
    if (open_ == picture_writer && !file_per_frame_ && options_.source.frames > 1) {
      refuse("{}: a picture holds one frame, and {} has {}; put {{frame}} in the name, or save it as .mp4", pattern_,
             options_.source.name, options_.source.frames);
    }
    if (options_.resume_after && open_ != npy_writer && !file_per_frame_)
      refuse("{}: only a .npy, or a file for each picture, can be resumed", pattern_);
    if (file_per_frame_) options_.source.single = true;
    // A name that cannot be written is better found before the run.
    if (!holds(source_field) && !file_per_frame_) file_for(pattern_);
  }

  void write(const Result& result) override {
    Fields fields{{source_field, short_name(result.source, from_folder_)}, {frame_field, std::to_string(result.frame)}};
    const std::string path = filled(pattern_, fields);
    if (result.error) {
      if (!file_per_frame_) ++failed_frames_[path];
      return;
    }
    const Data& data = result[output_];
    if (file_per_entry_) return write_entries(result, std::move(fields));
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
  using Fields = std::map<std::string_view, std::string>;

  bool holds(std::string_view field) const { return pattern_.find(field) != std::string::npos; }
  std::string context(const std::string& path) const { return fmt::format("saving '{}' to {}", output_, path); }

  std::unique_ptr<Writer> open(const std::string& path) {
    if (options_.before_open) options_.before_open(path);
    if (inputs_.include(path)) refuse("{}: it is an input; choose another name", context(path));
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

  void write_entries(const Result& result, Fields fields) {
    const auto entries_of = [](const Data& data) { return data.is_list() ? data.list() : std::span(&data, 1); };
    const std::span<const Data> entries = entries_of(result[output_]);
    std::span<const Data> regions;
    if (holds(id_field))
      regions = naming(context(pattern_), [&] { return entries_of(regions_behind(result, output_)); });
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].empty()) continue;
      fields[index_field] = std::to_string(i);
      if (holds(id_field)) {
        const bool known = regions.size() == entries.size() && regions[i].kind() == Kind::region;
        const std::optional<std::int64_t> id = known ? regions[i].region().id : std::nullopt;
        if (!id) refuse("{}: its regions have no id; track them first, or use {{index}}", context(pattern_));
        fields[id_field] = std::to_string(*id);
      }
      const std::string path = filled(pattern_, fields);
      // A track's first picture stays.
      if (!holds(id_field) || !names_used_.contains(path)) write_alone(path, entries[i], result.time);
    }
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
  InputFiles inputs_;
  bool from_folder_ = false;
  bool file_per_entry_ = false;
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
