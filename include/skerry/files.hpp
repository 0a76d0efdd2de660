// Sources and sinks for files, cameras and URLs. A `Job` opens and saves through these.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "skerry/io.hpp"

namespace SKERRY_API skerry {

/// Internal, as is the member that takes one.
class PacketTap;

/// When a live source tries again. `always` also waits for one that has never answered.
enum class Reconnect : std::uint8_t { never, after_loss, always };

/// Whether a picture of 16 bits or of floats is cut to 8 bits.
enum class Depth : std::uint8_t { u8, keep };
/// What becomes of a picture's transparency: it is ignored, laid on white, or kept as the fourth channel of BGRA.
enum class Alpha : std::uint8_t { drop, white, keep };
/// Which frames of a video are deinterlaced. `tagged` takes those that are marked as interlaced.
enum class Deinterlace : std::uint8_t { never, tagged, always };

struct OpenOptions {
  /// Turns pictures upright by their rotation and EXIF tags.
  bool upright = true;
  /// Decoder threads. 0 means one for each core.
  int threads = 0;
  /// Ends after this many frames. 0 means all.
  std::int64_t frames = 0;
  /// How many seconds a URL or a camera may take to open, and then to give each frame.
  double timeout = 10;
  Reconnect reconnect = Reconnect::after_loss;
  /// Options for FFmpeg's reader, such as `rtsp_transport` = `udp`, or a camera's `video_size` = `1280x720`.
  std::map<std::string, std::string> ffmpeg;
  /// Hears of what is no error: a file that was skipped, a camera that was lost. It may be called from the thread that
  /// reads.
  std::function<void(const std::string&)> note;

  /// Gives only the frames from `start` on and before `end`, in seconds from the source's first frame. With this and
  /// the next two, frames keep their pixels, numbers and times, and `frames` counts those that are given.
  double start = 0;
  double end = std::numeric_limits<double>::infinity();
  /// Gives the first frame at or after `start` + k / `rate`, for k = 0, 1, and so on. 0 means all.
  double rate = 0;
  /// Gives key frames only.
  bool keyframes = false;
  /// In a stream, a JPEG that only models read is decoded at a half, a quarter or an eighth of its size, if that is no
  /// less than they take. Their answers change a little, and stay in the file's own pixels.
  bool shrink_jpegs = false;

  Depth depth = Depth::u8;
  Alpha alpha = Alpha::drop;
  /// Turns HDR (HLG or PQ) into 8-bit BT.709, as a player does for an ordinary screen.
  bool tone_map = true;
  Deinterlace deinterlace = Deinterlace::never;

  /// Plays a recording as a camera: it is live, and gives each frame at the time of its timestamp.
  bool realtime = false;
  /// For a URL from somebody else: neither it nor a playlist or a redirect may lead to a local file or device.
  bool remote_only = false;
  /// Hears why a live source is lost or has not answered, before it is tried again. It is called as `note` is.
  std::function<void(const std::string& cause)> on_loss;
  std::shared_ptr<PacketTap> packets;
  /// Decodes video in hardware, with a kind of device that FFmpeg knows: "cuda", "vaapi" or "qsv", and after a colon
  /// which one. CUDA's frames stay on the card. Empty means software.
  std::string decoder;
};

/// Opens a video, an image with all its pages, a folder or a `.txt` list of images, a `.npy` array, a V4L2 camera, a
/// URL, an `.sdp`, or "-" for standard input. Video and JPEG come as the decoder's YUV planes, other pictures as gray,
/// BGR or BGRA. Whatever could keep it waiting (a URL, a camera, a pipe) is opened by the first `read` instead.
std::shared_ptr<Source> open(const std::string& input, const OpenOptions& options = {});

/// The seconds in "90.5", "1:30.5" or "0:01:30.5", for `start` and `end`. Other text is a `UsageError`.
double parse_time(const std::string& text);

struct SaveOptions {
  /// Where the results come from: this gives the rate and the sound, and whether a `.npy` has an axis of frames.
  SourceInfo source;
  /// Of video and `.jpg`, from 1 to 100. 0 means 75 for video and 95 for JPEG.
  int quality = 0;
  /// Encoder threads. 0 means one for each core.
  int threads = 0;
};

/// Writes one output, by the file's extension: `.mp4`, `.mkv`, `.webm`, `.png`, `.jpg`, `.npy` or `.csv`. In `path`,
/// `{source}` stands for the result's source without its extension, `{frame}` for its frame number, and for a list of
/// crops `{index}` for each one's place and `{id}` for its region's id. `{time}` is that of the file's first frame. An
/// `rtsp://` URL pushes video to a relay.
std::unique_ptr<Sink> save(const std::string& output, const std::string& path, const SaveOptions& options = {});

struct ResultsOptions {
  /// Outputs to leave out, such as a tensor that is saved elsewhere.
  std::vector<std::string> omit;
  /// "jsonl", "csv", "csv-bom", "coco" or "mot". By default a `.csv` gets CSV, and any other name JSON Lines.
  std::string format;
};

/// Writes each result as it comes. "-" is standard output. See docs/results.md.
std::unique_ptr<Sink> save_results(const std::string& path, const ResultsOptions& options = {});

}  // namespace skerry
