#include "program.hpp"

#include <sys/wait.h>

#include <fstream>
#include <sstream>

#include "skerry/files.hpp"
#include "skerry/stream.hpp"

namespace skerry::test {

std::vector<Json> Outcome::lines() const {
  std::vector<Json> parsed;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) parsed.push_back(Json::parse(line));
  return parsed;
}

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) {
  return stream << "status " << outcome.status << ", and on standard error: " << outcome.err;
}

void ProgramTest::SetUp() {
  const std::string clip = SKERRY_ROOT "/.deps/demo/carphone_pristine.mp4";
  ASSERT_TRUE(std::filesystem::exists(clip)) << "./dev test and ./dev demo fetch the demo's files";
  std::filesystem::copy_file(clip, folder / "clip.mp4");
  folder.write("p.yaml", R"(skerry: 1
inputs: [frame]
steps:
  slow: {op: trouble, in: frame}
  size: {op: width, in: slow}
  picture: {op: trouble, in: slow, sleep: 1}
outputs: [size, picture]
)");
}

Outcome ProgramTest::shell(const std::string& command) const {
  const ScratchFolder capture;
  const std::string script = capture.write("script", "cd '" + (folder / "") + R"('
set -o pipefail
shopt -s expand_aliases
program=')" SKERRY_PROGRAM "' plugin='" SKERRY_PLUGIN "' example='" SKERRY_EXAMPLE "' root='" SKERRY_ROOT R"('
alias skerry='"$program"'
for name in run explain bench; do alias $name="skerry $name --plugin \"\$plugin\""; done
)" + command);
  const std::string line =
      "timeout -s KILL 120 bash " + script + " </dev/null >" + capture / "out" + " 2>" + capture / "err";
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), contents(capture / "out"), contents(capture / "err")};
}

std::string ProgramTest::contents(const std::string& name) const {
  return {std::istreambuf_iterator<char>(std::ifstream(folder / name, std::ios::binary).rdbuf()), {}};
}

bool ProgramTest::exists(const std::string& name) const { return std::filesystem::exists(folder / name); }

void ProgramTest::picture(const std::string& name, int width) const {
  std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
  const auto sink = save("x", folder / name, {.source = {.single = true}});
  const auto signature = std::make_shared<Signature>(Signature{.names = {"x"}});
  sink->write(Result(signature, {noise(PixelFormat::of(Color::gray), {width, 4})}));
  sink->finish();
}

int ProgramTest::frames_in(const std::string& video) const {
  const Outcome probed = shell(
      "ffprobe -v error -select_streams v -count_frames -show_entries stream=nb_read_frames -of csv=p=0 " + video);
  return probed.status == 0 && probed.err.empty() ? std::stoi(probed.out) : -1;
}

}
