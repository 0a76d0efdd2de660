#include "media.hpp"

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <sstream>

#include "core/fail.hpp"

namespace skerry::test {

std::vector<double> Reading::times() const {
  std::vector<double> all(frames.size());
  std::ranges::transform(frames, all.begin(), &Frame::time);
  return all;
}

Reading read_all(Source& source) {
  Reading reading;
  try {
    while (std::optional<Frame> frame = source.read()) reading.frames.push_back(*frame);
  } catch (const Error& error) {
    reading.error = error.what();
  }
  return reading;
}

Reading read_all(const std::string& input, const OpenOptions& options) {
  try {
    return read_all(*open(input, options));
  } catch (const Error& error) {
    return {.error = error.what()};
  }
}

Image first_image(const std::string& input, const OpenOptions& options) {
  return open(input, options)->read().value().data.image();
}

std::string contents_of(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

Result result_of(Data data, std::int64_t frame, double time, const std::string& source) {
  Result result(std::make_shared<Signature>(Signature{.names = {"out"}}), {std::move(data)});
  result.source = source;
  result.frame = frame;
  result.time = time;
  return result;
}

void save_all(const std::string& path, const std::vector<Data>& frames, const SaveOptions& options) {
  const std::unique_ptr<Sink> sink = save("out", path, options);
  for (int i = 0; i < std::ssize(frames); ++i) sink->write(result_of(frames[i], i, i / 25.0));
  sink->finish();
}

void save_copy(const std::string& input, const std::string& path, const OpenOptions& options) {
  const std::shared_ptr<Source> source = open(input, options);
  const std::unique_ptr<Sink> sink = save("out", path, {.source = source->info()});
  std::int64_t index = 0;
  while (const std::optional<Frame> frame = source->read()) {
    Result result = result_of(frame->data, frame->index.value_or(index++), frame->time,
                              frame->origin.empty() ? input : frame->origin);
    result.error = frame->error;
    result.tags = frame->tags;
    sink->write(result);
  }
  sink->finish();
}

std::string MediaTest::shell(const std::string& command) const {
  FILE* pipe = popen(fmt::format("cd '{}' && {}", folder / "", command).c_str(), "r");  // NOLINT(*-command-processor)
  if (pipe == nullptr) fail("cannot start: {}", command);
  std::string output;
  for (int c = fgetc(pipe); c != EOF; c = fgetc(pipe)) output += static_cast<char>(c);
  if (pclose(pipe) != 0) fail("failed: {}", command);
  return output;
}

std::string MediaTest::ffmpeg(const std::string& arguments, const std::string& name) const {
  shell(fmt::format("ffmpeg -v error -nostdin -y {} {}", arguments, name));
  return folder / name;
}

std::string MediaTest::clip(const std::string& name, int frames, const std::string& arguments) const {
  return ffmpeg(fmt::format("-f lavfi -i testsrc2=s=64x48:r=25:d={} {}", frames / 25.0, arguments), name);
}

std::string MediaTest::probe(const std::string& path, const std::string& track, const std::string& entries) const {
  const std::string lines =
      shell(fmt::format("ffprobe -v error -select_streams {} -show_entries {} -of csv=p=0 '{}'", track, entries, path));
  return lines.substr(0, lines.find_last_not_of('\n') + 1);
}

std::vector<std::string> MediaTest::files(const std::string& below) const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder / below))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

}
