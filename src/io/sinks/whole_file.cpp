#include "skerry/whole_file.hpp"

#include "io/paths.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry {
namespace {

class NamedFile : public WholeFile {
 public:
  explicit NamedFile(const std::string& path) : path_(path), file_(path) {}

  void write(std::string_view bytes) override {
    io::naming(path_, [&] { file_.write(bytes); });
  }
  void finish() override {
    io::naming(path_, [&] { file_.commit(); });
  }

 private:
  std::string path_;
  io::OutputFile file_;
};

}  // namespace

std::unique_ptr<WholeFile> create_file(const std::string& path) {
  return io::naming(path, [&] { return std::make_unique<NamedFile>(path); });
}

}  // namespace skerry
