#include "fixture.hpp"

#include <sys/resource.h>

#include <fstream>
#include <thread>

#include "skerry/backend.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;

Type width_type(const Operation& operation) {
  const Type& in = operation.inputs[0];
  if (in.kind() != Kind::image) throw UsageError("it takes an image");
  if (in.size().width > 0 && in.size().width < 4) throw UsageError("the picture is too narrow");
  return Type::tensor(DType::f32, {});
}

void measure(const Operation& /*operation*/, Call& call) {
  const int width = call.inputs[0].image().width();
  if (width == 13) throw Error("an unlucky width");
  call.outputs[0].tensor().values<float>()[0] = static_cast<float>(width);
}

Pipeline make_pipeline() {
  [[maybe_unused]] static const bool defined = [] {
    define_op({.name = "picture_width", .infer = width_type});
    define_kernel({.op = "picture_width", .run = measure});
    return true;
  }();
  const Value frame = input("frame");
  return compile({{frame}, {step("picture_width", {frame}).named("width"), frame}}, {.threads = 2});
}

void save_frames(const std::string& path, int frames, int width, bool single) {
  fs::create_directories(fs::path(path).parent_path());
  const auto sink = save("x", path, {.source = {.single = single}, .threads = 1});
  const Image image = path.ends_with(".jpg") ? noise(PixelFormat::of(Color::bgr), {width, 4}) : picture(width);
  Result result(std::make_shared<Signature>(Signature{.names = {"x"}}), {image});
  for (int i = 0; i < frames; ++i) {
    result.time = i / 25.0;
    sink->write(result);
  }
  sink->finish();
}

}

Image picture(int width) { return noise(PixelFormat::of(Color::gray), {width, 4}); }

bool eventually(const std::function<bool()>& condition) {
  for (int wait = 0; wait < 300'000 && !condition(); ++wait)
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  return condition();
}

void GatedSink::write(const Result& result) {
  std::unique_lock lock(mutex_);
  opened_.wait(lock, [&] { return !shut_; });
  frames_.push_back(result);
}

void GatedSink::open() {
  const std::scoped_lock lock(mutex_);
  shut_ = false;
  opened_.notify_all();
}

std::vector<std::int64_t> GatedSink::frames_of(int feed) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::int64_t> numbers;
  for (const FrameInfo& frame : frames_)
    if (frame.feed == feed) numbers.push_back(frame.frame);
  return numbers;
}

JobFixture::JobFixture() : pipeline(make_pipeline()) {}

Job JobFixture::start(std::vector<FeedSpec> feeds, JobOptions options) {
  options.on_failure = [this](const Failure& failure) { failures.push_back(failure); };
  options.note = [this](const std::string& note) { notes.push_back(note); };
  return {pipeline, std::move(feeds), std::move(options)};
}

JobStats JobFixture::run(std::vector<FeedSpec> feeds, JobOptions options) {
  failures.clear();
  Job job = start(std::move(feeds), std::move(options));
  job.wait();
  return job.stats();
}

std::string JobFixture::png(const std::string& name, int width) const {
  save_frames(folder / name, 1, width, true);
  return folder / name;
}

std::string JobFixture::video(const std::string& name, int frames, int width) const {
  save_frames(folder / name, frames, width, false);
  return folder / name;
}

std::string JobFixture::contents(const std::string& name) const {
  return {std::istreambuf_iterator<char>(std::ifstream(folder / name, std::ios::binary).rdbuf()), {}};
}

std::vector<Json> JobFixture::lines(const std::string& name) const {
  std::vector<Json> parsed;
  std::ifstream file(folder / name);
  for (std::string line; std::getline(file, line);) parsed.push_back(Json::parse(line));
  return parsed;
}

std::vector<std::string> JobFixture::sources(const std::string& name) const {
  std::vector<std::string> names;
  for (const Json& line : lines(name)) names.push_back(line["source"]);
  return names;
}

std::vector<std::string> JobFixture::files() const {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder / ""))
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(folder / ""));
  std::ranges::sort(names);
  return names;
}

int JobFixture::frames_in(const std::string& name) const {
  const std::shared_ptr<Source> source = open(folder / name, {.threads = 1});
  int count = 0;
  while (source->read()) ++count;
  return count;
}

std::vector<double> JobFixture::numbers_in(const std::string& name) const {
  return open(folder / name)->read().value().data.tensor().numbers();
}

void film(PushSource& camera, const Job& job, int feed, const std::vector<Data>& frames) {
  const auto done = [&] {
    const JobStats stats = job.stats();
    return stats.feeds[feed].frames;
  };
  for (const Data& frame : frames) {
    const std::int64_t before = done();
    ASSERT_TRUE(camera.push(frame, static_cast<double>(before) / 25));
    ASSERT_TRUE(eventually([&] { return done() > before; }));
  }
}

FullDisk::FullDisk(std::size_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  before_ = std::exchange(limit.rlim_cur, bytes);
  setrlimit(RLIMIT_FSIZE, &limit);
}

FullDisk::~FullDisk() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = before_;
  setrlimit(RLIMIT_FSIZE, &limit);
}

}
