#include <httplib.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <thread>

#include "engines/models.hpp"

namespace skerry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Serves the test models on the loopback interface, and notes what it is asked.
class LocalHub {
 public:
  LocalHub() {
    server_.Get(R"(/([^/]+)/[^/]+/resolve/.+/([^/]+))",
                [this](const httplib::Request& request, httplib::Response& response) { answer(request, response); });
    url = "http://127.0.0.1:" + std::to_string(server_.bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    while (!server_.is_running()) std::this_thread::yield();
  }
  ~LocalHub() { stop(); }

  void stop() {
    server_.stop();
    thread_ = {};
  }
  /// Each request's path, and its token if it had one.
  std::vector<std::string> asked() {
    const std::scoped_lock lock(mutex_);
    return asked_;
  }

  std::string url;
  std::string redirect_to;
  std::atomic<bool> cuts_weights_short = false;

 private:
  void answer(const httplib::Request& request, httplib::Response& response) {
    const std::scoped_lock lock(mutex_);
    const std::string token = request.get_header_value("Authorization");
    asked_.push_back(token.empty() ? request.target : request.target + " " + token);
    const std::string file = model_path(request.matches[2]);
    if (request.matches[1] == "private" && token != "Bearer secret") {
      response.status = 401;
    } else if (!redirect_to.empty()) {
      response.set_redirect(redirect_to);
    } else if (!std::filesystem::exists(file)) {
      response.status = 404;
    } else if (cuts_weights_short && file.ends_with(".bin")) {
      response.set_content_provider(100, "application/octet-stream", [](auto, auto, httplib::DataSink& sink) {
        sink.write("ab", 2);
        return false;
      });
    } else {
      response.set_content(read_bytes(file), "application/octet-stream");
    }
  }

  httplib::Server server_;
  std::mutex mutex_;
  std::vector<std::string> asked_;
  std::jthread thread_;
};

class Hub : public testing::Test {
 protected:
  Hub() {
    setenv("HF_ENDPOINT", (hub.url + "/").c_str(), 1);
    setenv("SKERRY_CACHE", (cache / "").c_str(), 1);
    setenv("no_proxy", "*", 1);
    unsetenv("HF_TOKEN");
    unsetenv("HF_HUB_OFFLINE");
  }
  ~Hub() override { unsetenv("SKERRY_CACHE"); }

  std::ptrdiff_t files_cached() const {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(cache / ""),
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }

  ScratchFolder cache;
  LocalHub hub;
};

TEST_F(Hub, DownloadsOnceAndThenWorksOffline) {
  EXPECT_EQ(load_model("hf://me/net/twice.onnx")->options.name, "twice");
  hub.stop();
  EXPECT_EQ(run_once(load_model("hf://me/net/twice.onnx"), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
  EXPECT_THAT(hub.asked(), ElementsAre("/me/net/resolve/main/twice.onnx"));
}

TEST_F(Hub, KeepsRevisionsApartAndEscapesNames) {
  load_model("hf://me/net@v2/twice.onnx");
  load_model("hf://me/net@refs%2Fpr%2F1/twice.onnx");
  load_model("hf://me/net/a b#/twice.onnx");
  EXPECT_THAT(hub.asked(), ElementsAre("/me/net/resolve/v2/twice.onnx", "/me/net/resolve/refs%2Fpr%2F1/twice.onnx",
                                       "/me/net/resolve/main/a%20b%23/twice.onnx"));
}

TEST_F(Hub, FetchesWeightsThatAreInAFileOfTheirOwn) {
  EXPECT_EQ(run_once(load_model("hf://me/net/ir/weighted.xml"), row({1, 1, 1, 1})), row({1, 2, 3, 4}));
  EXPECT_EQ(run_once(load_model("hf://me/net/external.onnx"), row(Numbers(512, 1))), row(Numbers(512, 3)));
}

TEST_F(Hub, SendsTheTokenToTheHubAlone) {
  EXPECT_THAT(error_of([] { load_model("hf://private/net/twice.onnx"); }), HasSubstr("set HF_TOKEN"));
  LocalHub storage;
  hub.redirect_to = storage.url + "/store/net/resolve/main/twice.onnx";
  setenv("HF_TOKEN", "secret\r\n", 1);
  load_model("hf://private/net/twice.onnx");
  EXPECT_EQ(hub.asked().back(), "/private/net/resolve/main/twice.onnx Bearer secret");
  EXPECT_THAT(storage.asked(), ElementsAre("/store/net/resolve/main/twice.onnx"));
}

TEST_F(Hub, ABrokenDownloadLeavesNothingInTheCache) {
  hub.cuts_weights_short = true;
  EXPECT_THAT(error_of([] { load_model("hf://me/net/weighted.xml"); }), HasSubstr("download failed"));
  EXPECT_THAT(error_of([] { load_model("hf://me/net/nothing.onnx"); }),
              AllOf(HasSubstr("hf://me/net/nothing.onnx"), HasSubstr("no such file")));
  EXPECT_EQ(files_cached(), 0);
  hub.cuts_weights_short = false;
  load_model("hf://me/net/weighted.xml");
  EXPECT_EQ(files_cached(), 2);
}

TEST_F(Hub, SeveralMayFetchOneFileAtOnce) {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads)
    thread = std::jthread([] { EXPECT_EQ(error_of([] { load_model("hf://me/net/weighted.xml"); }), "no error"); });
  threads = {};
  EXPECT_EQ(files_cached(), 2);
}

TEST_F(Hub, AsksNothingForABadAddressOrWhenOffline) {
  for (const char* address : {"hf://", "hf://me/net", "hf://me/net/", "hf://me/net@/a.onnx", "hf://me/net@../a.onnx",
                              "hf://me/net/../a.onnx", "hf:///me/net/a.onnx", "hf://me/net@a?b/a.onnx"})
    EXPECT_THAT(error_of([&] { load_model(address); }), HasSubstr("hf://OWNER/REPO/FILE")) << address;
  setenv("HF_HUB_OFFLINE", "1", 1);
  EXPECT_THAT(error_of([] { load_model("hf://me/net/twice.onnx"); }), HasSubstr("HF_HUB_OFFLINE"));
  EXPECT_THAT(hub.asked(), testing::IsEmpty());
}

}  // namespace
}  // namespace skerry::test
