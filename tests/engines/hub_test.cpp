#include "io/hub.hpp"

#include <chrono>
#include <cstdlib>
#include <future>

#include "engines/local_hub.hpp"
#include "io/hub/environment.hpp"
#include "io/hub/repository.hpp"
#include "skerry/notes.hpp"

namespace skerry::test {
namespace {

namespace fs = std::filesystem;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;
using Request = LocalHub::Request;
using Response = LocalHub::Response;

constexpr const char* twice = "hf://me/net/twice.onnx";
constexpr const char* weighted = "hf://me/net/weighted.xml";
constexpr const char* fine = "no error";
constexpr const char* page = "\n<!DOCTYPE HTML><title>Please log in</title>";

std::string outcome(const std::string& address) {
  return error_of([&] { load_model(address); });
}
std::string bytes_of(const std::string& name) { return read_bytes(model_path(name)); }
std::string hash_of(const std::string& name) { return io::hub::sha256_of_file(model_path(name)); }

/// Each test has a home of its own, and none of the user's settings.
class Hub : public testing::Test {
 protected:
  Hub() {
    for (const char* name : {"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "SKERRY_CACHE",
                             "HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HUB_DISABLE_IMPLICIT_TOKEN",
                             "HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE", "HF_HUB_DISABLE_SYMLINKS", "SSL_CERT_FILE",
                             "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"})
      set(name, "");
    for (const char* name : {"HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"}) set(name, "60");
    set("HOME", home / "");
    set("HF_ENDPOINT", hub.url + "/");
    set("no_proxy", "*");
    handler_ = set_note_handler([this](const std::string& note) { notes.push_back(note); });
  }
  ~Hub() override {
    set_note_handler(handler_);
    for (const auto& [name, value] : before_) put(name, value);
  }

  /// An empty value unsets it.
  void set(const std::string& name, const std::string& value) {
    const char* before = std::getenv(name.c_str());
    before_.emplace(name, before != nullptr ? before : "");
    put(name, value);
  }

  /// All but the locks.
  std::vector<std::string> files_kept() const {
    std::vector<std::string> names;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(home / ""))
      if (!entry.is_directory() && entry.path().extension() != ".lock") names.push_back(entry.path());
    return names;
  }

  /// As `hf download` leaves it.
  void put_in_shared_cache(const std::string& file) const {
    home.write(repository + "blobs/" + hash_of(file), bytes_of(file));
    home.write(repository + "refs/main", LocalHub::first_commit);
    fs::create_directories(home / snapshot);
    fs::create_symlink("../../blobs/" + hash_of(file), home / (snapshot + file));
  }

  /// Answers the first `times` requests with this method so.
  void fail_with(int status, const std::string& method, int times, const std::string& wait = "0") {
    hub.set_fault([=](const Request& request, Response& response) mutable {
      if (request.method != method || times-- <= 0) return false;
      response.status = status;
      response.set_header("Retry-After", wait);
      return true;
    });
  }

  const std::string repository = ".cache/huggingface/hub/models--me--net/";
  const std::string snapshot = repository + "snapshots/" + LocalHub::first_commit + "/";
  ScratchFolder home;
  LocalHub hub;
  std::vector<std::string> notes;

 private:
  static void put(const std::string& name, const std::string& value) {
    if (value.empty())
      unsetenv(name.c_str());
    else
      setenv(name.c_str(), value.c_str(), 1);
  }

  std::map<std::string, std::string> before_;
  NoteHandler handler_;
};

TEST_F(Hub, DownloadsOnceAndThenAsksNothing) {
  EXPECT_EQ(load_model(twice)->options.name, "twice");
  EXPECT_EQ(run_once(load_model(twice), row({1, 2, 3, 4})), row({2, 4, 6, 8}));
  EXPECT_THAT(hub.asked(), ElementsAre("/me/net/resolve/main/twice.onnx"));
  EXPECT_THAT(hub.asked("HEAD"), SizeIs(1));
}

TEST_F(Hub, ReadsEachFormOfAddress) {
  for (const char* address :
       {"me/net@v2/", "me/net@refs%2Fpr%2F1/", "me/net@refs/pr/1/", "me/net@refs/convert/x/", "me/net/a b#/",
        "models/me/net@v3/", "me/net@v3/", "datasets/me/net@v2/", "spaces/me/net/", "models/net/"})
    EXPECT_EQ(outcome(std::string("hf://") + address + "twice.onnx"), fine) << address;
  EXPECT_THAT(hub.asked("HEAD"),
              ElementsAre("/me/net/resolve/v2/twice.onnx", "/me/net/resolve/refs%2Fpr%2F1/twice.onnx",
                          "/me/net/resolve/refs%2Fconvert%2Fx/twice.onnx", "/me/net/resolve/main/a%20b%23/twice.onnx",
                          "/me/net/resolve/v3/twice.onnx", "/datasets/me/net/resolve/v2/twice.onnx",
                          "/spaces/me/net/resolve/main/twice.onnx", "/models/net/resolve/main/twice.onnx"));
  // Once for each repository.
  EXPECT_THAT(hub.asked(), SizeIs(4));
}

TEST_F(Hub, AsksNothingForABadAddress) {
  for (const char* address :
       {"hf://", "hf://me/net", "hf://me/net/", "hf://me/net@/a.onnx", "hf://me/net@../a.onnx", "hf://me/net/../a.onnx",
        "hf:///me/net/a.onnx", "hf://me/net@a?b/a.onnx", "hf://me/net@..%2F..%2Fx/a.onnx", "hf://me/net@%2Fx/a.onnx"})
    EXPECT_THAT(outcome(address), HasSubstr("hf://OWNER/REPO/FILE")) << address;
  EXPECT_THAT(hub.asked("HEAD"), IsEmpty());
}

TEST_F(Hub, FetchesWeightsThatAreInAFileOfTheirOwn) {
  EXPECT_EQ(run_once(load_model("hf://me/net/ir/weighted.xml"), row({1, 1, 1, 1})), row({1, 2, 3, 4}));
  EXPECT_EQ(run_once(load_model("hf://me/net/external.onnx"), row(Numbers(512, 1))), row(Numbers(512, 3)));
  // By the name that the model gives, whatever its own is.
  hub.set_fault([](const Request& request, Response& response) {
    if (request.path.ends_with("renamed.onnx")) LocalHub::serve(model_path("external"), response);
    return !response.body.empty();
  });
  EXPECT_EQ(outcome("hf://me/other/renamed.onnx"), fine);
}

TEST_F(Hub, FetchesTheDescriptionOfADetr) {
  // The name of a DETR's output, as the model's `doc_string`.
  const ScratchFolder served;
  const std::string model = served.write("detr.onnx", bytes_of("twice") + "2\npred_boxes");
  const std::string config = served.write("config.json", "{}");
  hub.set_fault([&](const Request& request, Response& response) {
    if (request.path.ends_with("main/onnx/detr.onnx")) LocalHub::serve(model, response);
    if (request.path.ends_with("main/config.json")) LocalHub::serve(config, response);
    return !response.body.empty();
  });
  EXPECT_EQ(outcome("hf://me/net/onnx/detr.onnx"), fine);
  EXPECT_EQ(read_bytes(home / (snapshot + "config.json")), "{}");
  EXPECT_THAT(hub.asked("HEAD").back(), EndsWith("main/preprocessor_config.json"));
}

TEST_F(Hub, LaysFilesOutAsTheHubsOwnClientDoes) {
  load_model(weighted);
  EXPECT_EQ(read_bytes(home / (repository + "refs/main")), LocalHub::first_commit);
  for (const std::string name : {"weighted.xml", "weighted.bin"}) {
    EXPECT_EQ(fs::read_symlink(home / (snapshot + name)), "../../blobs/" + hash_of(name));
    EXPECT_EQ(read_bytes(home / (snapshot + name)), bytes_of(name));
  }
  EXPECT_TRUE(fs::exists(home / (repository + ".no_exist/" + LocalHub::first_commit + "/metadata.yaml")));
  EXPECT_THAT(files_kept(), SizeIs(7));

  io::make_hard_link(home / (snapshot + "weighted.bin"));
  EXPECT_TRUE(fs::is_regular_file(fs::symlink_status(home / (snapshot + "weighted.bin"))));
  set("HF_HUB_DISABLE_SYMLINKS", "1");
  load_model(twice);
  EXPECT_TRUE(fs::is_regular_file(fs::symlink_status(home / (snapshot + "twice.onnx"))));
}

TEST_F(Hub, FindsWhatTheHubsOwnClientFetched) {
  put_in_shared_cache("twice.onnx");
  set("SKERRY_CACHE", home / "own");
  EXPECT_EQ(outcome(twice), fine);
  EXPECT_EQ(outcome("hf://me/net@" + LocalHub::first_commit + "/twice.onnx"), fine);
  EXPECT_THAT(hub.asked("HEAD"), IsEmpty());
}

TEST_F(Hub, CompletesAModelThatWasFetchedAlone) {
  put_in_shared_cache("weighted.xml");
  set("HF_HUB_OFFLINE", "1");
  EXPECT_THAT(outcome(weighted), HasSubstr("'weighted.bin' is missing"));
  put_in_shared_cache("weighted.bin");
  EXPECT_EQ(outcome(weighted), fine);
  EXPECT_THAT(notes, ElementsAre(HasSubstr("without 'metadata.yaml'")));

  set("HF_HUB_OFFLINE", "");
  load_model(weighted);
  load_model(weighted);
  EXPECT_THAT(hub.asked("HEAD"), ElementsAre(EndsWith(LocalHub::first_commit + "/metadata.yaml")));
  EXPECT_THAT(hub.asked(), IsEmpty());
}

TEST_F(Hub, ABranchThatMovesHidesNoFile) {
  const auto move_to = [&](char digit) {
    hub.set_fault([=](const Request& request, Response& response) {
      LocalHub::serve(model_path("weighted"), response, std::string(40, digit));
      return request.path.ends_with(".onnx");
    });
  };
  const auto doubles = [] { return run_once(load_model(twice), row({1, 1, 1, 1})) == row({2, 2, 2, 2}); };
  put_in_shared_cache("twice.onnx");
  move_to('b');
  load_model("hf://me/net/second.onnx");
  EXPECT_EQ(read_bytes(home / (repository + "refs/main")), std::string(40, 'b'));
  // The hub's own client moves it once more.
  home.write(repository + "refs/main", std::string(40, 'c'));
  set("HF_HUB_OFFLINE", "1");
  EXPECT_TRUE(doubles());
  EXPECT_EQ(outcome("hf://me/net/second.onnx"), fine);
  EXPECT_THAT(outcome("hf://me/net@other/twice.onnx"), HasSubstr("not in the cache"));

  // The newest copy wins.
  home.write(repository + "snapshots/" + std::string(40, 'c') + "/twice.onnx", bytes_of("weighted"));
  EXPECT_FALSE(doubles());

  set("HF_HUB_OFFLINE", "");
  fs::remove(home / (repository + "refs/main"));
  move_to('d');
  load_model("hf://me/net/second.onnx");
  load_model(twice);
  EXPECT_THAT(hub.asked("HEAD"), SizeIs(3));
}

TEST_F(Hub, EachVariableForTheCacheOverridesThoseBefore) {
  const auto expect_in = [&](const char* name, const std::string& value, const std::string& folder) {
    set(name, value);
    EXPECT_EQ(outcome(std::string("hf://me/") + name + "/twice.onnx"), fine);
    EXPECT_TRUE(fs::exists(home / (folder + "/models--me--" + name + "/refs/main"))) << name;
  };
  expect_in("XDG_CACHE_HOME", home / "xdg", "xdg/huggingface/hub");
  expect_in("SKERRY_CACHE", home / "own", "own/hub");
  expect_in("HF_HOME", "~/hf", "hf/hub");
  expect_in("HUGGINGFACE_HUB_CACHE", "${HOME}/old", "old");
  expect_in("HF_HUB_CACHE", "$HOME/new", "new");
}

TEST_F(Hub, UsesItsOwnCacheIfTheSharedOneCannotBeWritten) {
  set("HF_HOME", home.write("file", ""));
  EXPECT_EQ(outcome(twice), fine);
  EXPECT_TRUE(fs::exists(home / ".cache/skerry/hub/models--me--net/refs/main"));
  set("SKERRY_CACHE", home / "file");
  EXPECT_THAT(outcome(twice), HasSubstr("set SKERRY_CACHE"));
}

TEST_F(Hub, FindsWhatTheFirstReleaseKeptUnlessItIsWrong) {
  const std::string old = ".cache/skerry/hub/me/net/";
  home.write(old + "refs%2Fpr%2F1/weighted.xml", bytes_of("weighted.xml"));
  home.write(old + "refs%2Fpr%2F1/weighted.bin", bytes_of("weighted.bin"));
  EXPECT_EQ(outcome("hf://me/net@refs%2Fpr%2F1/weighted.xml"), fine);
  EXPECT_THAT(hub.asked("HEAD"), IsEmpty());

  home.write(old + "main/twice.onnx", page);
  home.write(old + "main/weighted.xml", bytes_of("weighted.xml"));
  home.write(old + "main/external.onnx", bytes_of("external"));
  home.write(old + "main/external.onnx.data", page);
  for (const char* address : {twice, weighted, "hf://me/net/external.onnx"}) EXPECT_EQ(outcome(address), fine);
  EXPECT_THAT(hub.asked(), SizeIs(5));
}

TEST_F(Hub, IsOfflineOnlyForATrueValue) {
  for (const char* value : {"1", "on", "YES", "True"}) {
    set("HF_HUB_OFFLINE", value);
    EXPECT_THAT(outcome(twice), HasSubstr("HF_HUB_OFFLINE")) << value;
  }
  EXPECT_THAT(hub.asked("HEAD"), IsEmpty());
  for (const std::string value : {"0", "false", "no", "OFF"}) {
    set("HF_HUB_OFFLINE", value);
    EXPECT_EQ(outcome("hf://me/" + value + "/twice.onnx"), fine);
  }
}

TEST_F(Hub, TakesTheTokenFromWhereTheHubsOwnClientDoes) {
  EXPECT_THAT(outcome("hf://private/net/twice.onnx"), HasSubstr("set HF_TOKEN"));
  home.write(".cache/huggingface/token", "secret\n");
  EXPECT_EQ(outcome("hf://private/net/twice.onnx"), fine);
  set("HF_HOME", home / "hf");
  home.write("hf/token", "of_home");
  EXPECT_EQ(io::hub::token(), "of_home");
  set("HF_TOKEN_PATH", home.write("elsewhere", " of_path\r\n"));
  EXPECT_EQ(io::hub::token(), "of_path");
  set("HF_TOKEN", "secret");
  EXPECT_EQ(io::hub::token(), "secret");
  set("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1");
  EXPECT_THAT(outcome("hf://private/net/twice.onnx"), HasSubstr("unset HF_HUB_DISABLE_IMPLICIT_TOKEN"));
}

TEST_F(Hub, SendsTheTokenToTheHubAlone) {
  LocalHub storage;
  hub.set_fault([&](const Request& /*request*/, Response& response) {
    response.set_header("X-Repo-Commit", LocalHub::first_commit);
    response.set_header("X-Linked-Etag", '"' + hash_of("twice") + '"');
    response.set_header("X-Linked-Size", std::to_string(bytes_of("twice").size()));
    response.set_redirect(storage.url + "/store/resolve/main/twice.onnx");
    return true;
  });
  set("HF_TOKEN", "secret\r\n");
  load_model(twice);
  EXPECT_THAT(hub.asked(), ElementsAre("/me/net/resolve/main/twice.onnx Bearer secret"));
  EXPECT_THAT(storage.asked(), ElementsAre("/store/resolve/main/twice.onnx"));
  EXPECT_THAT(storage.asked("HEAD"), IsEmpty());
  EXPECT_EQ(fs::read_symlink(home / (snapshot + "twice.onnx")).filename(), hash_of("twice"));
}

TEST_F(Hub, TrustsTheAuthoritiesThatAVariableNames) {
  const std::string certificate = home / "certificate.pem";
  const std::string make =
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=hub -addext "
      "subjectAltName=IP:127.0.0.1 2>/dev/null -keyout " +
      home / "key.pem" + " -out " + certificate;
  ASSERT_EQ(std::system(make.c_str()), 0);  // NOLINT(bugprone-command-processor)
  LocalHub secure(certificate, home / "key.pem");
  set("HF_ENDPOINT", secure.url);
  EXPECT_THAT(outcome(twice), HasSubstr("set SSL_CERT_FILE"));
  EXPECT_THAT(secure.asked("HEAD"), IsEmpty());
  for (const std::string name : {"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"}) {
    set(name, certificate);
    EXPECT_EQ(outcome("hf://me/" + name + "/twice.onnx"), fine);
    set(name, "");
  }
}

TEST_F(Hub, TriesAgainWhenTheServerIsBusy) {
  for (const int status : {429, 500, 502, 503, 504}) {
    for (const std::string method : {"HEAD", "GET"}) {
      fail_with(status, method, 5);
      EXPECT_EQ(outcome("hf://me/" + method + std::to_string(status) + "/twice.onnx"), fine);
    }
  }
  fail_with(503, "GET", 6);
  EXPECT_THAT(outcome(twice), HasSubstr("HTTP 503"));
  fail_with(400, "GET", 1);
  EXPECT_THAT(outcome(twice), HasSubstr("HTTP 400"));
}

TEST_F(Hub, WaitsAsLongAsTheServerAsksWithinReason) {
  fail_with(429, "HEAD", 1, "86400");
  EXPECT_THAT(outcome(twice), HasSubstr("try again later"));
  fail_with(429, "HEAD", 1, "2");
  const auto start = std::chrono::steady_clock::now();
  EXPECT_EQ(outcome(twice), fine);
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::seconds(2));
  EXPECT_THAT(notes, ElementsAre(HasSubstr("again in 2 s")));
}

TEST_F(Hub, GivesASlowServerMoreTimeWithEachTry) {
  set("HF_HUB_ETAG_TIMEOUT", "");
  EXPECT_EQ(io::hub::timeout("HF_HUB_ETAG_TIMEOUT", 0), 10);
  EXPECT_EQ(io::hub::timeout("HF_HUB_ETAG_TIMEOUT", 2), 30);
}

TEST_F(Hub, ResumesForAsLongAsEachConnectionBringsSomething) {
  const std::string bytes = bytes_of("twice");
  hub.set_fault([&](const Request& /*request*/, Response& response) {
    LocalHub::describe(model_path("twice"), response);
    response.set_content_provider(bytes.size(), "application/octet-stream", [&](auto at, auto left, auto& sink) {
      sink.write(&bytes[at], std::min<std::size_t>(left, 10));
      return left <= 10;
    });
    return true;
  });
  EXPECT_EQ(outcome(twice), fine);
  ASSERT_THAT(hub.asked(), SizeIs((bytes.size() + 9) / 10));
  EXPECT_THAT(hub.asked()[7], EndsWith(" bytes=70-"));
}

TEST_F(Hub, ResumesWhatAKilledRunLeftIfItIsRight) {
  home.write(repository + "blobs/" + hash_of("twice") + ".incomplete", bytes_of("twice").substr(0, 20));
  home.write(repository + "blobs/" + hash_of("weighted") + ".incomplete", std::string(20, '\0'));
  EXPECT_EQ(outcome(twice), fine);
  EXPECT_EQ(outcome("hf://me/net/weighted.onnx"), fine);
  EXPECT_THAT(hub.asked(), ElementsAre(EndsWith("twice.onnx bytes=20-"), EndsWith("weighted.onnx bytes=20-"),
                                       EndsWith("weighted.onnx")));
  EXPECT_THAT(files_kept(), Each(Not(EndsWith(".incomplete"))));
}

TEST_F(Hub, KeepsNothingOfAWrongAnswer) {
  const auto expect_refused = [&](const std::string& address, const std::string& file, const std::string& bytes,
                                  bool described, const std::string& cause) {
    hub.set_fault([=](const Request& request, Response& response) {
      if (!request.path.ends_with(file) || (described && request.method == "HEAD")) return false;
      response.status = bytes == "404" ? 404 : 200;
      response.set_content(bytes, "application/octet-stream");
      return true;
    });
    EXPECT_THAT(outcome(address), AllOf(HasSubstr(address), HasSubstr(cause)));
    EXPECT_THAT(files_kept(), IsEmpty()) << cause;
  };
  const std::string weights = bytes_of("weighted.bin");
  expect_refused(twice, ".onnx", "404", false, "no such file");
  expect_refused(twice, ".onnx", page, false, "web page");
  expect_refused(twice, ".onnx", page, true, "web page");
  expect_refused(twice, ".onnx", R"({"error": "busy"})", false, "not OpenVINO IR, ONNX");
  expect_refused(twice, ".onnx", "", false, "empty");
  expect_refused(weighted, ".bin", "404", false, "'weighted.bin': the hub has no such file");
  expect_refused(weighted, ".bin", page, false, "web page");
  expect_refused(weighted, ".bin", weights.substr(1), true, "of its");
  expect_refused(weighted, ".bin", weights + "x", true, "more than its");
  expect_refused(weighted, ".bin", std::string(weights.size(), 'x'), true, "hash");
  expect_refused("hf://me/net/external.onnx", ".data", "404", false, "'external.onnx.data'");
  hub.set_fault({});
  EXPECT_EQ(outcome(weighted), fine);
}

TEST_F(Hub, KnowsGitsHashAndSha256) {
  const std::string file = home.write("file", "hello\n");
  EXPECT_TRUE(io::hub::has_hash(file, "ce013625030ba8dba906f756967f9e9ca394464a"));
  EXPECT_FALSE(io::hub::has_hash(file, "ce013625030ba8dba906f756967f9e9ca394464b"));
  EXPECT_TRUE(io::hub::has_hash(file, "5891b5b522d5df086d0ff0b110fbd9d21bb4fc7163af34d08286a2e846f6be03"));
}

TEST_F(Hub, TakesWeightsFromTheModelsCommitWhenTheBranchMoves) {
  hub.set_fault([](const Request& request, Response& response) {
    if (request.path.ends_with("main/weighted.bin"))
      LocalHub::serve(model_path("external.onnx.data"), response, std::string(40, 'b'));
    return !response.body.empty();
  });
  EXPECT_EQ(run_once(load_model(weighted), row({1, 1, 1, 1})), row({1, 2, 3, 4}));
}

TEST_F(Hub, APlainWebServerWillDo) {
  for (const int answer_to_head : {200, 400, 403, 404, 405, 501}) {
    hub.set_fault([=](const Request& request, Response& response) {
      const std::string file = model_path(request.matches[1]);
      response.status = fs::exists(file) ? 200 : 404;
      if (request.method == "HEAD")
        response.status = answer_to_head;
      else if (fs::exists(file))
        response.set_content(read_bytes(file), "text/plain");
      return true;
    });
    const std::string folder = "hf://me/" + std::to_string(answer_to_head);
    set("HF_HUB_OFFLINE", "");
    EXPECT_EQ(outcome(folder + "/weighted.xml"), fine);
    EXPECT_THAT(outcome(folder + "/nothing.xml"), HasSubstr("no such file"));
    set("HF_HUB_OFFLINE", "1");
    EXPECT_EQ(run_once(load_model(folder + "/weighted.xml"), row({1, 1, 1, 1})), row({1, 2, 3, 4}));
  }
  EXPECT_THAT(notes, IsEmpty());
}

TEST_F(Hub, ChecksTheHashOfAServerWithoutHead) {
  hub.set_fault([](const Request& request, Response& response) {
    if (!request.path.ends_with(".bin")) return false;
    response.status = request.method == "HEAD" ? 501 : 200;
    LocalHub::describe(model_path("weighted.bin"), response);
    response.set_content(std::string(bytes_of("weighted.bin").size(), 'x'), "text/plain");
    return true;
  });
  EXPECT_THAT(outcome(weighted), HasSubstr("do not match its hash"));
  EXPECT_THAT(files_kept(), IsEmpty());
}

TEST_F(Hub, KeepsNoCutFileOfAServerThatStatesNoSize) {
  std::string cut;
  hub.set_fault([&](const Request& request, Response& response) {
    const std::string file = model_path(request.matches[1]);
    if (!fs::exists(file)) return false;
    const std::string bytes = read_bytes(file).substr(0, fs::file_size(file) / (file.ends_with(cut) ? 2 : 1));
    response.set_chunked_content_provider("text/plain", [=](std::size_t /*at*/, httplib::DataSink& sink) {
      sink.write(bytes.data(), bytes.size());
      sink.done();
      return true;
    });
    return true;
  });
  const auto expect_mended = [&](const std::string& file, const std::string& ending) {
    const std::string address = "hf://me/of" + ending + "/" + file;
    cut = ending;
    EXPECT_THAT(outcome(address), HasSubstr("is not kept")) << ending;
    cut = "nothing";
    EXPECT_EQ(outcome(address), fine) << ending;
  };
  expect_mended("twice.onnx", ".onnx");
  expect_mended("weighted.xml", ".xml");
  expect_mended("weighted.xml", ".bin");
  expect_mended("external.onnx", ".data");
}

TEST_F(Hub, NoNameFromTheServerLeavesTheCache) {
  std::string escaping = bytes_of("external");
  escaping.replace(escaping.find("external.onnx.data"), 12, "../../../../");
  hub.set_fault([&](const Request& request, Response& response) {
    response.set_header("X-Repo-Commit", "../../../../commit");
    response.set_header("ETag", "\"../../../../tag\"");
    response.set_content(request.path.ends_with("twice.onnx") ? bytes_of("twice") : escaping, "text/plain");
    return true;
  });
  EXPECT_EQ(outcome(twice), fine);
  EXPECT_THAT(outcome("hf://me/net/external.onnx"), HasSubstr("outside its repository"));
  EXPECT_THAT(files_kept(), Each(HasSubstr("/hub/models--me--net/")));
}

TEST_F(Hub, SeveralThatFetchOneFileDownloadItOnce) {
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) thread = std::jthread([] { EXPECT_EQ(outcome(weighted), fine); });
  threads = {};
  EXPECT_THAT(hub.asked(), SizeIs(2));
  EXPECT_THAT(files_kept(), SizeIs(7));
}

TEST_F(Hub, WaitsForTheLockOfTheHubsOwnClient) {
  std::promise<void> waits;
  set_note_handler([&](const std::string& /*note*/) { waits.set_value(); });
  std::future<std::string> result;
  const std::string name = ".cache/huggingface/hub/.locks/models--me--net/" + hash_of("twice") + ".lock";
  {
    const io::hub::FileLock lock(home.write(name, ""));
    result = std::async(std::launch::async, outcome, twice);
    ASSERT_EQ(waits.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
    put_in_shared_cache("twice.onnx");
  }
  EXPECT_EQ(result.get(), fine);
  EXPECT_THAT(hub.asked(), IsEmpty());
}

}  // namespace
}  // namespace skerry::test
