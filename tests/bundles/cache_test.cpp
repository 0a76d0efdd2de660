#include "store/cache.hpp"

#include <sys/fsuid.h>

#include <condition_variable>

#include "core/backends.hpp"
#include "helpers.hpp"
#include "support/stub_model.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;
namespace cache = store::cache;

class Cache : public testing::Test {
 protected:
  std::vector<fs::path> entries() const {
    std::error_code none;
    return {fs::directory_iterator(folder / "cache/compiled", none), {}};
  }

  /// What a new pipeline makes of a black pixel.
  static int sum(double number) { return adding(number)({black()}).outputs()[0].image().row(0)[0]; }
  static Image black() {
    const Image image(gray, {1, 1});
    image.row(0)[0] = 0;
    return image;
  }
  static bool is_cached(double number) {
    return !generates_code([&] { sum(number); });
  }

  std::string copied(const std::string& name) const { return folder.write(name, read_bytes(model_path(name))); }

  ScratchFolder folder;
  Variable place{"SKERRY_CACHE", folder / "cache"};
  Variable bound{"SKERRY_CACHE_MB", "1"};
};

TEST_F(Cache, ServesOnlyTheSameIslandForTheSameProcessor) {
  EXPECT_FALSE(is_cached(1));
  EXPECT_EQ(sum(1), 1);
  EXPECT_TRUE(is_cached(1));
  EXPECT_EQ(sum(1), 1);
  EXPECT_FALSE(is_cached(2));
  const Variable target("HL_TARGET", "x86-64-linux");
  EXPECT_FALSE(is_cached(1));
}

TEST_F(Cache, MendsAnEntryThatIsDamagedOrThatOthersCouldHaveWritten) {
  sum(1);
  const fs::path entry = entries().at(0);
  const std::string whole = read_bytes(entry);
  std::string changed = whole;
  changed[changed.size() / 2] ^= 1;
  for (const std::string& damaged : {changed, whole.substr(0, whole.size() / 2), std::string(), whole}) {
    folder.write(entry, damaged);
    if (damaged == whole) fs::permissions(entry, fs::perms::others_write, fs::perm_options::add);
    EXPECT_FALSE(is_cached(1));
    EXPECT_EQ(sum(1), 1);
    EXPECT_TRUE(is_cached(1));
  }
}

TEST_F(Cache, IsNeitherReadNorWrittenWhenSwitchedOff) {
  sum(1);
  const Variable off("SKERRY_CACHE_MB", "0");
  EXPECT_FALSE(is_cached(1));
  EXPECT_EQ(sum(2), 2);
  EXPECT_EQ(entries().size(), 1U);
  const Variable wrong("SKERRY_CACHE_MB", "2G");
  EXPECT_THAT(error_of([] { sum(1); }), HasSubstr("SKERRY_CACHE_MB is '2G'; give a whole number"));
}

TEST_F(Cache, StillServesWhenItIsReadOnlyAndIsNotNeeded) {
  cache::keep("old", store::Blob("bytes"));
  for (const char* name : {"", "cache"}) fs::permissions(folder / name, fs::perms(0755));
  fs::permissions(folder / "cache/compiled", fs::perms(0555));
  // The administrator may write anywhere, so this thread acts as nobody.
  const int user = setfsuid(65534);
  cache::keep("new", store::Blob("bytes"));
  EXPECT_EQ(cache::find("old"), "bytes");
  EXPECT_EQ(cache::find("new"), std::nullopt);
  setfsuid(user);
  fs::permissions(folder / "cache/compiled", fs::perms(0755));

  const Variable unusable("SKERRY_CACHE", folder.write("file", "") + "/cache");
  EXPECT_EQ(sum(1), 1);
  EXPECT_EQ(run_once(load_model(model_path("twice")), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
}

TEST_F(Cache, KeepsToItsBoundByDroppingWhatWasUsedLongestAgo) {
  const std::string own = folder.write("cache/compiled/notes.txt", "not the cache's");
  for (const std::string key : {"a", "b", "c", "d"}) {
    // File times are too coarse to order what happens at once.
    for (const fs::path& entry : entries())
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
    if (key == "d") cache::find("a");
    cache::keep(key, store::Blob(std::string(300'000, key[0])));
  }
  cache::keep("huge", store::Blob(std::string(600'000, 'x')));
  for (const char* key : {"a", "c", "d"}) EXPECT_TRUE(cache::find(key)) << key;
  for (const char* key : {"b", "huge"}) EXPECT_FALSE(cache::find(key)) << key;
  EXPECT_TRUE(fs::exists(own));
}

TEST_F(Cache, FollowsAModelsFilesEvenIfTheirSizesAndTimesStay) {
  for (const auto& [name, weights] :
       {std::pair{"weighted.xml", "weighted.bin"}, {"external.onnx", "external.onnx.data"}}) {
    const std::string path = copied(name);
    const auto written = fs::last_write_time(copied(weights));
    const auto last_answer = [&] {
      const Model model = load_model(path);
      return run_once(model, Tensor::of(DType::f32, model->info.inputs[0].type.shape(), {1})).numbers().back();
    };
    const double before = last_answer();
    const std::size_t count = entries().size();
    EXPECT_EQ(last_answer(), before);
    EXPECT_EQ(entries().size(), count);

    std::string negated = read_bytes(folder / weights);
    negated.back() ^= '\x80';
    fs::last_write_time(folder.write(weights, negated), written);
    EXPECT_EQ(last_answer(), -before) << name;
    EXPECT_GT(entries().size(), count);
  }
}

TEST_F(Cache, FollowsAModelsOptions) {
  const std::string path = model_path("means");
  const Tensor image = Tensor::of(DType::f32, {1, 3, 8, 8}, {1});
  run_once(load_model(path), image);
  const Shape wide{1, 3, 8, 16};
  EXPECT_EQ(load_model(path, {.reshape = {{"image", wide}}})->info.inputs[0].type.shape(), wide);
  EXPECT_THAT(error_of([&] { load_model(path, {.requests = -1}); }), HasSubstr("`requests` is -1"));
  EXPECT_THAT(error_of([&] { load_model(path, {.config = {{"WRONG", "1"}}}); }), HasSubstr("WRONG"));
  const std::size_t count = entries().size();
  run_once(load_model(path, {.precision = "auto"}), image);
  EXPECT_GT(entries().size(), count);
}

TEST_F(Cache, LeavesAModelAsItWasLoadedWhenItsFileIsReplaced) {
  const std::string path = copied("twice.onnx");
  load_model(path);
  const Model described_from_cache = load_model(path);
  fs::rename(copied("weighted.onnx"), path);
  EXPECT_EQ(run_once(described_from_cache, row({1, 1, 1, 1})), row({2, 2, 2, 2}));
  EXPECT_EQ(run_once(load_model(path), row({1, 1, 1, 1})), row({1, 2, 3, 4}));
}

/// Each of two threads waits here for the other, but not for ever.
class Meeting {
 public:
  void attend() {
    std::unique_lock lock(mutex_);
    ++arrived_;
    changed_.notify_all();
    met_ += changed_.wait_for(lock, std::chrono::seconds(60), [&] { return arrived_ == 2; });
  }
  bool took_place() const { return met_ == 2; }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int arrived_ = 0;
  int met_ = 0;
};

TEST(StartUp, CompilesIslandsWhileTheModelsLoad) {
  static Meeting meeting;
  struct Waiting : Backend {
    std::string name() const override { return "waiting"; }
    Verdict supports(const Operation& operation) const override { return find_backend("opencv").supports(operation); }
    Bytes compile(const Island& /*island*/) const override {
      meeting.attend();
      return {};
    }
    std::unique_ptr<Executable> load(const Island& island, const Bytes& code) const override {
      return find_backend("opencv").load(island, code);
    }
  };
  add_builtin_backend(std::make_shared<Waiting>());
  const Type type = Type::tensor(DType::f32, {1, 4});
  const Model model = stub_model({.inputs = {{"x", type}}, .outputs = {{"y", type}}, .hook = [](Stage stage, auto) {
                                    if (stage == Stage::compile) meeting.attend();
                                  }});
  const Value x = input("x");
  compile({{x}, {infer(model, x + 1)}}, {.backends = {"waiting"}, .threads = 2}).prepare(std::array{type});
  EXPECT_TRUE(meeting.took_place());
}

}  // namespace
}  // namespace skerry::test
