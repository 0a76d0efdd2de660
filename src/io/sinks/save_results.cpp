// Results into a file without a job: all outputs for `save_results`, and one for `save`.
#include "io/paths.hpp"
#include "io/publish/taker.hpp"
#include "io/sinks/result_format.hpp"
#include "io/sinks/writers.hpp"
#include "io/sources/sources.hpp"

namespace skerry {
namespace io {
namespace {

class ResultsSink : public Sink {
 public:
  ResultsSink(const std::string& path, const ResultsOptions& options)
      : path_(path), kind_(format_for(path, options.format)), file_(path) {
    omit(options.omit);
  }

  /// Only before the first write.
  void omit(std::vector<std::string> outputs) {
    format_ = result_format(kind_, {std::move(outputs)});
    file_.set_framing(format_);
  }

  // Each line goes out at once, for whoever follows a live stream.
  void write(const Result& result) override {
    // Without a job there is no source to ask.
    const Remarks remarks{.is_picture = has_picture_extension(result.source)};
    file_.write(naming(path_, [&] { return format_->text_of(result, remarks); }));
  }
  void finish() override {
    file_.write(format_->last_text());
    file_.finish();
  }

 private:
  std::string path_;
  Format kind_;
  std::shared_ptr<ResultFormat> format_;
  TextFile file_;
};

class TableWriter : public Writer {
 public:
  explicit TableWriter(const std::string& path) : sink_(path, {}) {}

  /// A frame without a value has no row.
  void write(const Data& /*data*/, double /*time*/) override {}
  void write_output(const Result& result, const std::string& output) override {
    // Only a frame tells the other outputs.
    if (!std::exchange(has_value_, true)) {
      std::vector<std::string> others = result.names();
      std::erase(others, output);
      sink_.omit(std::move(others));
    }
    sink_.write(result);
  }
  void finish() override {
    if (!has_value_) fail_without_value();
    sink_.finish();
  }

 private:
  ResultsSink sink_;
  bool has_value_ = false;
};

}

std::unique_ptr<Writer> table_writer(const std::string& path, const SaveOptions& /*options*/) {
  return std::make_unique<TableWriter>(path);
}

}

std::unique_ptr<Sink> save_results(const std::string& path, const ResultsOptions& options) {
  // It does not quote the URL, since any part of a webhook's may be its secret.
  if (io::publish::is_meant_as_url(path))
    refuse(
        "the results' path is a URL, and only the path of a local file can be given here; a job's `results` takes one");
  return std::make_unique<io::ResultsSink>(path, options);
}

}
