#include "io/sinks/file_guard.hpp"
#include "io/sinks/result_json.hpp"
#include "io/sinks/text_file.hpp"
#include "skerry/files.hpp"

namespace skerry {
namespace {

class ResultsSink : public Sink {
 public:
  ResultsSink(const std::string& path, const ResultsOptions& options) : omit_(options.omit), file_(path) {}

  // Each line goes out at once, for whoever follows a live stream.
  void write(const Result& result) override { file_.write(io::json_line(result, omit_)); }
  void finish() override { file_.finish(); }

 private:
  std::vector<std::string> omit_;
  io::TextFile file_;
};

}

std::unique_ptr<Sink> save_results(const std::string& path, const ResultsOptions& options) {
  io::refuse_url(path, "the results");
  return std::make_unique<ResultsSink>(path, options);
}

}
