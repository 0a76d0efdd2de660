#include <filesystem>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/video_decoder.hpp"

namespace skerry::io {
namespace {

class FileSource : public Source {
 public:
  FileSource(const std::string& path, OpenOptions options) : path_(path), options_(std::move(options)) {
    std::error_code ignored;
    const bool regular = path != "-" && std::filesystem::is_regular_file(path, ignored);
    if (regular) {
      info_ = naming(path, [&] { return decoder().info(); });
      info_.path = path;
    }
    info_.name = path;
  }

  SourceInfo info() const override { return info_; }

  std::optional<Frame> read() override {
    if (ended_) return std::nullopt;
    try {
      ended_ = true;
      std::optional<Frame> frame = decoder().read();
      if (interrupt_->cancelled()) return std::nullopt;
      if (!frame) return end();
      ++frames_;
      ended_ = info_.single;
      if (ended_) decoder_.reset();
      return frame;
    } catch (const Error&) {
      if (interrupt_->cancelled()) return std::nullopt;
      rethrow_within(path_ == "-" ? "standard input" : path_);
    }
  }

  void cancel() override { interrupt_->cancel(); }

 private:
  VideoDecoder& decoder() {
    if (!decoder_) decoder_.emplace(Location{.address = path_}, options_, interrupt_);
    return *decoder_;
  }

  std::nullopt_t end() {
    const std::string damage = decoder_->damage();
    decoder_.reset();
    if (damage.empty() && frames_ == 0) fail("it holds no frame");
    if (frames_ == 0) fail("it is damaged or cut short, or of a kind that FFmpeg cannot decode ({})", damage);
    if (!damage.empty()) fail("it is damaged ({}); {} frames could be read", damage, frames_);
    return std::nullopt;
  }

  std::string path_;
  OpenOptions options_;
  SourceInfo info_;
  std::shared_ptr<Interrupt> interrupt_ = std::make_shared<Interrupt>();
  std::optional<VideoDecoder> decoder_;
  std::int64_t frames_ = 0;
  bool ended_ = false;
};

}

std::shared_ptr<Source> file_source(const std::string& path, const OpenOptions& options) {
  return std::make_shared<FileSource>(path, options);
}

}
