#include "io/sinks/file_sink.hpp"

#include <algorithm>
#include <filesystem>

#include "core/notes.hpp"
#include "io/paths.hpp"
#include "io/sinks/entry_regions.hpp"
#include "io/sinks/file_names.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/relay_sink.hpp"
#include "io/sinks/video/video_format.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/url.hpp"

namespace skerry {
namespace io {
namespace {

namespace fs = std::filesystem;

/// A folder's pictures are finite, and a camera's tracks are not. One that is still in view is never forgotten.
constexpr std::size_t remembered_tracks = 20'000;

using OpenWriter = std::unique_ptr<Writer> (*)(const std::string&, const SaveOptions&);

OpenWriter writer_for(const std::string& path) {
  const std::string extension = extension_of(path);
  if (video_format_of(path) != nullptr) return video_writer;
  if (extension == ".npy") return npy_writer;
  if (extension == ".csv") return table_writer;
  if (extension == ".png" || extension == ".jpg" || extension == ".jpeg") return picture_writer;
  refuse("{}: the name must end in .mp4, .mkv, .webm, .png, .jpg or .npy, or in .csv, which says how to write it",
         path);
}

[[noreturn]] void refuse_shared_name(const std::string& context) {
  refuse("{}: two inputs get this name; put {{frame}} in it as well", context);
}

bool is_per_entry(const std::string& pattern) {
  return has_field(pattern, index_field) || has_field(pattern, id_field);
}

bool is_per_frame(const std::string& pattern, const SourceInfo& source) {
  return is_per_entry(pattern) || has_field(pattern, frame_field) ||
         (has_field(pattern, time_field) && writer_for(pattern) == picture_writer) ||
         (has_field(pattern, source_field) && (is_picture_set(source.path) || source.single));
}

}

std::string saving(const std::string& output) { return fmt::format("saving '{}'", output); }

void check_save(const std::string& output, const std::string& path, int quality) {
  if (quality < 0 || quality > 100)
    refuse("{}: the quality must be from 1 to 100, not {}", without_passwords(path), quality);
  if (is_relay(path)) return check_relay(output, path);
  if (!scheme_of(path).empty())
    refuse("{}: {} is a URL, and only the path of a local file or a relay's rtsp:// can be given here", saving(output),
           without_passwords(path));
  if (writer_for(path) == table_writer && is_per_entry(path))
    refuse("{}: a table has a row for each entry; take {{index}} and {{id}} out of its name", path);
}

bool is_pattern(const std::string& path) {
  return std::ranges::any_of(std::array{source_field, frame_field, index_field, id_field, time_field},
                             [&](std::string_view field) { return has_field(path, field); });
}

bool is_segmented(const std::string& pattern, const SourceInfo& source) {
  return has_field(pattern, time_field) && !is_per_frame(pattern, source);
}

bool is_array_of_frames(const std::string& pattern, const SourceInfo& source) {
  return writer_for(pattern) == npy_writer && !source.single && !is_per_frame(pattern, source);
}

FileSink::FileSink(std::string output, std::string pattern, FileSinkOptions options)
    : output_(std::move(output)),
      pattern_(std::move(pattern)),
      name_(pattern_),
      options_(std::move(options)),
      from_folder_(is_picture_set(options_.source.path)),
      is_table_(extension_of(pattern_) == ".csv"),
      file_per_entry_(is_per_entry(pattern_)),
      file_per_frame_(is_per_frame(pattern_, options_.source)),
      claiming_(options_.guard != nullptr),
      awaits_picture_(is_segmented(pattern_, options_.source) && video_format_of(pattern_) != nullptr),
      clock_(options_.source),
      names_used_(options_.source.live ? remembered_tracks : SIZE_MAX) {
  if (from_folder_ && file_per_frame_ && holds(time_field) && !holds(source_field) && !holds(frame_field))
    refuse("{}: the pictures of {} have no times to tell them apart; put {{source}} in the name", pattern_,
           options_.source.name);
  if (writer_for(pattern_) == picture_writer && !file_per_frame_ && options_.source.frames > 1) {
    refuse("{}: a picture holds one frame, and {} has {}; put {{frame}} in the name, or save it as .mp4", pattern_,
           options_.source.name, options_.source.frames);
  }
  if (file_per_frame_) options_.source.single = true;
  if (!options_.guard) {
    options_.guard = std::make_shared<FileGuard>();
    options_.guard->protect_input(options_.source.path);
  }
}

std::string FileSink::context(const std::string& path) const { return fmt::format("{} to {}", saving(output_), path); }

FileSink::Fields FileSink::fields_of(const FrameInfo& frame) const {
  const bool whole = options_.named && !from_folder_;
  return {{source_field, whole ? whole_name(frame.source) : short_name(frame.source, from_folder_)},
          {frame_field, std::to_string(frame.frame)}};
}

/// The name to write, once the guard has allowed it.
std::string FileSink::permitted(const std::string& wanted) {
  using Numbering = FileSinkOptions::Numbering;
  FileGuard& guard = *options_.guard;
  const auto claimed = [&](const std::string& path) { return path != pattern_ && guard.is_claimed(path); };
  // Of a series, only the first file is claimed.
  if (options_.numbering == Numbering::if_claimed && claimed(wanted)) options_.numbering = Numbering::if_it_exists;
  const auto taken = [&](const std::string& path) {
    return options_.numbering == Numbering::if_it_exists && (!earlier_file(path).empty() || claimed(path));
  };
  std::string path = wanted;
  for (int number = 2; taken(path); ++number) path = numbered(wanted, number);
  if (claiming_ && path == pattern_) return path;
  if (!claiming_) {
    guard.check(path, saving(output_));
    return path;
  }
  guard.claim(path, saving(output_));
  // Two videos whose series collide have one name, which shows at once, so the guard need not remember every frame.
  claiming_ = from_folder_ || (!file_per_entry_ && !holds(frame_field));
  return path;
}

std::unique_ptr<Writer> FileSink::open(const std::string& wanted) {
  std::unique_ptr<Writer> writer;
  const auto open_at = [&](const std::string& path) {
    writer = naming(context(path), [&] {
      if (options_.kept_rows && !file_per_frame_) return resumed_npy_writer(path, *options_.kept_rows);
      if (options_.link && video_format_of(path) != nullptr) return video_segment_writer(path, options_, options_.link);
      return writer_for(pattern_)(path, options_);
    });
  };
  if (holds(time_field)) {
    std::string path = options_.guard->open_new(wanted, saving(output_), open_at);
    if (!file_per_frame_) segment_files_.push_back(std::move(path));
    return writer;
  }
  const std::string path = permitted(wanted);
  if (wanted == pattern_) name_ = path;
  // If this fails, so does opening the file, with the reason.
  std::error_code ignored;
  if (wanted != pattern_) fs::create_directories(fs::path(path).parent_path(), ignored);
  open_at(path);
  return writer;
}

template <class Action>
void FileSink::on_sequence(const std::string& path, const Action& action) {
  Sequence& sequence = sequences_[path];
  if (sequence.failure) std::rethrow_exception(sequence.failure);
  try {
    if (!sequence.writer) sequence.writer = open(path);
    naming(context(path), [&] { action(sequence); });
  } catch (const UsageError&) {
    ++sequence.failed_frames;
    if (!sequence.writer || writer_for(pattern_) == picture_writer) sequence.failure = std::current_exception();
    throw;
  } catch (...) {
    sequence.failure = std::current_exception();
    if (sequence.writer) sequence.writer->keep_unfinished();
    sequence.writer.reset();
    throw;
  }
}

bool FileSink::is_new(const std::string& path) {
  // The frame's number tells such names apart, or else the number that a name with a time gets.
  return holds(frame_field) || holds(time_field) || names_used_.insert(path);
}

template <class Write>
void FileSink::write_alone(const std::string& path, const Write& write) {
  const std::unique_ptr<Writer> file = open(path);
  naming(context(path), [&] {
    write(*file);
    file->finish();
  });
}

void FileSink::open_early() {
  if (!is_pattern(pattern_)) on_sequence(pattern_, [](Sequence& /*sequence*/) {});
}

bool FileSink::broken() const {
  return wrong_kind_ ||
         std::ranges::any_of(sequences_, [](const auto& entry) { return entry.second.failure != nullptr; });
}

void FileSink::check(const Result& result) {
  if (file_per_entry_) return;
  const std::string path = filled(pattern_, fields_of(result));
  if (file_per_frame_) {
    options_.guard->check(path, saving(output_));
  } else if (options_.kept_rows) {
    naming(context(path), [&] { check_resumed_npy(path, *options_.kept_rows, result[output_], result.frame); });
  }
}

void FileSink::reserve(const std::string& source) {
  if (file_per_frame_ && !file_per_entry_ && !holds(frame_field))
    names_used_.insert(filled(pattern_, fields_of({.source = source})));
}

void FileSink::write(const Result& result) { write(result, holds(time_field) ? clock_.at(result) : Moment()); }

void FileSink::write(const Result& result, Moment moment) {
  if (awaits_picture_ && (result.error || result[output_].empty())) return;
  if (std::exchange(awaits_picture_, false) || !options_.start) options_.start = moment;
  Fields fields = fields_of(result);
  if (holds(time_field)) fields[time_field] = (file_per_frame_ ? moment : *options_.start).name();
  const std::string path = filled(pattern_, fields);
  if (result.error) {
    if (!file_per_frame_) ++sequences_[path].failed_frames;
    return;
  }
  const Data& data = result[output_];
  wrong_kind_ = is_table_ && result.type(place_of(result, output_)).kind() == Kind::image;
  if (wrong_kind_)
    refuse("{}: it is an image, which a table cannot hold; save it as .mp4, .png, .jpg or .npy", context(pattern_));
  if (file_per_entry_) return write_entries(result, std::move(fields));
  if (file_per_frame_) {
    if (data.empty()) return;
    if (!is_new(path)) refuse_shared_name(context(path));
    return write_alone(path, [&](Writer& file) { file.write_output(result, output_); });
  }
  on_sequence(path, [&](Sequence& sequence) {
    if (options_.skip_empty && is_blank(data)) return sequence.writer->expect(result.type(place_of(result, output_)));
    for (; sequence.failed_frames > 0; --sequence.failed_frames) sequence.writer->write({}, 0);
    sequence.writer->write_output(result, output_);
  });
}

void FileSink::finish() {
  if (awaits_picture_) fail("{}: no frame gave it a value, so the file was not written", context(pattern_));
  std::exception_ptr first_error;
  for (const auto& [path, known] : sequences_) {
    if (!known.writer && !known.failure) continue;
    try {
      on_sequence(path, [&](Sequence& sequence) {
        // A video's last error is the reason that it ended, and no frame.
        const bool fills = from_folder_ || options_.skip_empty || (options_.link && options_.link->rest);
        for (; fills && sequence.failed_frames > 0; --sequence.failed_frames) sequence.writer->write({}, 0);
        sequence.writer->finish();
      });
    } catch (const Error&) {
      if (!first_error) first_error = std::current_exception();
    }
  }
  sequences_.clear();
  if (first_error) std::rethrow_exception(first_error);
}

void FileSink::write_entries(const Result& result, Fields fields) {
  const std::span<const Data> entries = entries_of(result[output_]);
  std::vector<std::optional<std::int64_t>> ids;
  if (holds(id_field)) ids = naming(context(pattern_), [&] { return entry_ids(result, place_of(result, output_)); });
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Data* picture = field_of(entries[i], "picture");
    const Data& data = picture != nullptr ? *picture : entries[i];
    if (data.empty()) continue;
    fields[index_field] = std::to_string(i);
    if (holds(id_field)) {
      const std::optional<std::int64_t> id = ids[i];
      if (!id) refuse("{}: its regions have no id; track them first, or use {{index}}", context(pattern_));
      fields[id_field] = std::to_string(*id);
    }
    const std::string path = filled(pattern_, fields);
    if (!is_new(path)) {
      // A track's first picture stays.
      if (holds(id_field)) continue;
      refuse_shared_name(context(path));
    }
    write_alone(path, [&](Writer& file) { file.write_entry(result, data); });
  }
}

}

std::unique_ptr<Sink> save(const std::string& output, const std::string& path, const SaveOptions& options) {
  io::check_save(output, path, options.quality);
  if (io::is_relay(path))
    return std::make_unique<io::RelaySink>(output, path, io::RelayOptions{options, false, tell_note_handler});
  auto sink = std::make_unique<io::FileSink>(output, path, io::FileSinkOptions{options});
  // A name that cannot be written is better found before the run.
  sink->open_early();
  return sink;
}

}
