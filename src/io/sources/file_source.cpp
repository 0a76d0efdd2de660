#include <filesystem>

#include "core/fail.hpp"
#include "io/paths.hpp"
#include "io/sources/sources.hpp"
#include "io/sources/video_reader.hpp"

namespace skerry::io {
namespace {

class FileSource : public Source {
 public:
  FileSource(const std::string& path, OpenOptions options) : path_(path), options_(std::move(options)) {
    const bool regular = path != "-" && is_file(path);
    if (regular) {
      info_ = naming(path, [&] { return reader().info(); });
      info_.path = path;
    }
    info_.name = path;
  }

  SourceInfo info() const override { return info_; }

  std::optional<Frame> read() override {
    if (ended_) return std::nullopt;
    try {
      ended_ = true;
      std::optional<Frame> frame = reader().read();
      if (interrupt_->cancelled()) return std::nullopt;
      ended_ = !frame;
      if (ended_) reader_.reset();
      return frame;
    } catch (const Error&) {
      reader_.reset();
      if (interrupt_->cancelled()) return std::nullopt;
      rethrow_within(path_ == "-" ? "standard input" : path_);
    }
  }

  void cancel() override { interrupt_->cancel(); }

  void set_demand(const Demand& demand) override {
    if (reader_) reader_->set_demand(demand);
  }

 private:
  VideoReader& reader() {
    if (!reader_) reader_.emplace(path_, options_, interrupt_);
    return *reader_;
  }

  std::string path_;
  OpenOptions options_;
  SourceInfo info_;
  std::shared_ptr<Interrupt> interrupt_ = std::make_shared<Interrupt>();
  std::optional<VideoReader> reader_;
  bool ended_ = false;
};

}

std::shared_ptr<Source> file_source(const std::string& path, const OpenOptions& options) {
  return std::make_shared<FileSource>(path, options);
}

}
