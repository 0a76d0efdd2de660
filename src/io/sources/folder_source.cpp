// The pictures of a folder or of a list file, as one sequence of frames.
#include <algorithm>
#include <atomic>
#include <filesystem>
#include <mutex>

#include "core/demand.hpp"
#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/pictures/loss_notes.hpp"
#include "io/read_lines.hpp"
#include "io/sources/picture_source.hpp"
#include "io/sources/read_ahead.hpp"
#include "io/sources/sources.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

/// Takes a run of digits off the front of `text`, and gives it without its leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

/// Numbers count by their value, so that 2.jpg comes before 10.jpg, and case only breaks ties.
bool naturally_before(const std::string& first, const std::string& second) {
  std::string_view a = first;
  std::string_view b = second;
  while (!a.empty() && !b.empty()) {
    const int from_a = std::tolower(static_cast<unsigned char>(a.front()));
    const int from_b = std::tolower(static_cast<unsigned char>(b.front()));
    if (std::isdigit(from_a) && std::isdigit(from_b)) {
      const std::string_view x = take_number(a);
      const std::string_view y = take_number(b);
      if (x != y) return std::pair(x.size(), x) < std::pair(y.size(), y);
    } else {
      if (from_a != from_b) return from_a < from_b;
      a.remove_prefix(1);
      b.remove_prefix(1);
    }
  }
  return a.empty() == b.empty() ? first < second : a.empty();
}

/// A file with a picture's extension counts as one, however broken. Any other must show it by its first bytes.
bool is_picture(const fs::directory_entry& file) {
  std::error_code ignored;
  if (file.is_other(ignored)) return false;
  if (has_picture_extension(file.path())) return true;
  try {
    return is_picture_file(file.path());
  } catch (const Error&) {
    return false;
  }
}

/// Adds the pictures below `folder`, with `prefix` before their names. Links to folders are not followed.
void list_pictures(const fs::path& folder, const std::string& prefix, const OpenOptions& options,
                   std::vector<std::string>& pictures) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != end(entry); entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code ignored;
    const char* skipped = nullptr;
    if (name.starts_with('.')) {
      skipped = "it is hidden";
    } else if (!entry->is_directory(ignored)) {
      if (is_picture(*entry)) {
        pictures.push_back(prefix + name);
      } else if (!name.ends_with(".partial")) {
        // A partial file is mostly this run's own output.
        skipped = "it is no picture";
      }
    } else if (entry->is_symlink(ignored)) {
      skipped = "it is a link to a folder";
    } else {
      list_pictures(entry->path(), prefix + name + "/", options, pictures);
    }
    if (skipped != nullptr && options.note)
      options.note(fmt::format("skipped {}: {}", entry->path().native(), skipped));
  }
  if (!error) return;
  if (prefix.empty() || !options.note) fail("{}: cannot list the folder: {}", folder.native(), error.message());
  options.note(fmt::format("skipped {}: {}", folder.native(), error.message()));
}

Frame read_picture(const fs::path& folder, const std::string& name, const OpenOptions& options, const Demand& demand) {
  Frame frame{.origin = name};
  try {
    // A pipe in a list would keep all the pictures after it waiting.
    if (!is_file(folder / name)) fail("{}: there is no such file", (folder / name).native());
    std::shared_ptr<Source> source = picture_source(folder / name, options, true);
    if (!source) source = file_source(folder / name, options);
    source->set_demand(demand);
    Frame picture = source->read().value();
    frame.data = std::move(picture.data);
    frame.tags = std::move(picture.tags);
    frame.shrinkable = std::move(picture.shrinkable);
  } catch (const std::exception&) {
    frame.error = std::current_exception();
  }
  return frame;
}

class FolderSource : public Source {
 public:
  FolderSource(std::string path, OpenOptions options, const PictureFilter& filter)
      : path_(std::move(path)), options_(std::move(options)), threads_(codec_threads(options_.threads)) {
    if (is_list_file(path_)) {
      folder_ = fs::path(path_).parent_path();
      pictures_ = listed_pictures(path_);
    } else {
      folder_ = path_;
      list_pictures(folder_, "", options_, pictures_);
      if (pictures_.empty()) fail("{}: the folder holds no picture; give videos one by one", path_);
      std::ranges::sort(pictures_, naturally_before);
    }
    if (filter) filter(pictures_);
    options_.threads = 1;
    options_.note = LossNotes().said_once(options_.note);
  }

  SourceInfo info() const override {
    return {.name = path_, .frames = static_cast<std::int64_t>(pictures_.size()), .path = path_};
  }

  std::optional<Frame> read() override {
    if (cancelled_ || given_ == pictures_.size()) return std::nullopt;
    const auto picture = [this](std::size_t index) {
      return read_picture(folder_, pictures_[index], options_, *demand());
    };
    if (threads_ == 1) return picture(given_++);
    // A picture's decoder has no use for threads, so several pictures are decoded at once.
    if (!ahead_) ahead_.emplace(pictures_.size(), threads_, picture);
    ++given_;
    return ahead_->next();
  }

  void cancel() override { cancelled_ = true; }

  /// Every picture is read all the same, since only that shows whether it is broken.
  void set_demand(const Demand& demand) override {
    const std::scoped_lock lock(mutex_);
    demand_ = std::make_shared<Demand>(Demand{.scaled = demand.scaled});
  }

 private:
  std::shared_ptr<const Demand> demand() {
    const std::scoped_lock lock(mutex_);
    return demand_;
  }

  std::string path_;
  fs::path folder_;
  OpenOptions options_;
  int threads_;
  std::vector<std::string> pictures_;
  std::size_t given_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::mutex mutex_;
  std::shared_ptr<const Demand> demand_ = std::make_shared<Demand>();
  std::optional<ReadAhead> ahead_;
};

}

bool has_picture_extension(const std::string& path) {
  constexpr std::array known{".jpg",  ".jpeg", ".png",  ".bmp",  ".webp", ".tif",
                             ".tiff", ".gif",  ".avif", ".heic", ".heif"};
  return std::ranges::count(known, extension_of(path)) > 0;
}

bool is_list_file(const std::string& path) {
  const std::string extension = extension_of(path);
  return (extension == ".txt" || extension == ".list") && is_file(path);
}

bool is_picture_set(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) || is_list_file(path);
}

std::vector<std::string> listed_pictures(const std::string& path) {
  constexpr std::size_t most_bytes = std::size_t{1} << 30;
  std::vector<std::string> names = naming(path, [&] { return read_lines(path, most_bytes, "a list of pictures"); });
  std::erase_if(names, [](const std::string& name) { return name.find_first_not_of(" \t") == std::string::npos; });
  const auto exists = [folder = fs::path(path).parent_path()](const std::string& name) {
    return is_file(folder / name);
  };
  if (std::ranges::none_of(names, exists))
    fail("{}: it is text, but no line of it names a file; list one picture on each line, relative to the list's folder",
         path);
  return names;
}

std::shared_ptr<Source> folder_source(const std::string& path, const OpenOptions& options,
                                      const PictureFilter& filter) {
  return std::make_shared<FolderSource>(path, options, filter);
}

}
