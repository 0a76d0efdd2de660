#include "io/paths.hpp"
#include "io/sinks/output_file.hpp"
#include "io/sinks/result_json.hpp"
#include "io/sinks/resume.hpp"
#include "skerry/files.hpp"

namespace skerry {
namespace {

std::string name_of(const std::string& path) { return path == "-" ? "standard output" : path; }

class ResultsSink : public Sink {
 public:
  ResultsSink(const std::string& path, const ResultsOptions& options)
      : name_(name_of(path)),
        omit_(options.omit),
        file_(path,
              options.resume_after ? std::optional(io::bytes_of_lines(path, *options.resume_after)) : std::nullopt) {}

  // Each line goes out at once, for whoever follows a live stream.
  void write(const Result& result) override {
    line_.clear();
    io::append_json_line(result, omit_, line_);
    io::naming(name_, [&] { file_.write(line_); });
  }

  void finish() override {
    io::naming(name_, [&] { file_.commit(); });
  }

 private:
  std::string name_;
  std::vector<std::string> omit_;
  io::OutputFile file_;
  std::string line_;
};

}

std::unique_ptr<Sink> save_results(const std::string& path, const ResultsOptions& options) {
  return io::naming(name_of(path), [&] { return std::make_unique<ResultsSink>(path, options); });
}

}
