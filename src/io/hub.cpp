#include "io/hub.hpp"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <vector>

#include "core/fail.hpp"
#include "io/sinks/output_file.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;

struct Address {
  std::string owner;
  std::string repository;
  std::string revision = "main";
  fs::path file;
};

/// Without the spaces and line ends that copying leaves.
std::string variable(const char* name) {
  const char* set = std::getenv(name);
  std::string value = set ? set : "";
  std::erase_if(value, [](char letter) { return letter == '\r' || letter == '\n'; });
  value.erase(value.find_last_not_of(' ') + 1);
  return value;
}

Address parse(const std::string& text) {
  const fs::path path = text.substr(std::string_view("hf://").size());
  const std::vector<std::string> parts(path.begin(), path.end());
  Address address;
  if (parts.size() >= 3) {
    const std::size_t at = parts[1].find('@');
    address = {parts[0], parts[1].substr(0, at), at == std::string::npos ? "main" : parts[1].substr(at + 1)};
    for (std::size_t i = 2; i < parts.size(); ++i) address.file /= parts[i];
  }
  // Each part becomes the name of a folder in the cache.
  const auto is_bad = [](const std::string& part) {
    return part.empty() || part == "." || part == ".." || part == "/";
  };
  const bool odd_revision = is_bad(address.revision) || address.revision.find_first_of("?# ") != std::string::npos;
  if (is_bad(address.repository) || odd_revision || std::ranges::any_of(parts, is_bad))
    refuse("that is not a hub address; write hf://OWNER/REPO/FILE or hf://OWNER/REPO@REVISION/FILE");
  return address;
}

std::string url_of(const Address& address, const fs::path& file) {
  const auto escaped = [](const std::string& part) {
    const std::unique_ptr<char, void (*)(void*)> text(curl_easy_escape(nullptr, part.c_str(), 0), curl_free);
    return std::string(text.get());
  };
  std::string url = variable("HF_ENDPOINT");
  if (url.empty()) url = "https://huggingface.co";
  url.erase(url.find_last_not_of('/') + 1);
  // A revision comes escaped already, as in refs%2Fpr%2F1.
  url += fmt::format("/{}/{}/resolve/{}", escaped(address.owner), escaped(address.repository), address.revision);
  for (const fs::path& part : file) url += '/' + escaped(part);
  return url;
}

/// A file on its way into the cache.
struct Download {
  OutputFile file;
  /// Its first bytes: enough to hold the graph of a model whose weights are elsewhere.
  std::string head;
  std::exception_ptr write_error;

  static std::size_t append(const char* bytes, std::size_t /*one*/, std::size_t count, void* download) {
    constexpr std::size_t largest_graph = std::size_t{16} << 20;
    auto& self = *static_cast<Download*>(download);
    try {
      if (self.head.size() < largest_graph) self.head.append(bytes, count);
      self.file.write(std::string_view(bytes, count));
      return count;
    } catch (...) {
      self.write_error = std::current_exception();
      return 0;
    }
  }
};

/// Gives false if the hub has no such file.
bool fetch(const std::string& url, Download& download) {
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) { curl_easy_setopt(curl.get(), option, value); };
  std::array<char, CURL_ERROR_SIZE> cause{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_CONNECTTIMEOUT, 15L);
  set(CURLOPT_LOW_SPEED_LIMIT, 1L);
  set(CURLOPT_LOW_SPEED_TIME, 30L);
  set(CURLOPT_USERAGENT, "skerry");
  set(CURLOPT_ERRORBUFFER, cause.data());
  set(CURLOPT_WRITEFUNCTION, Download::append);
  set(CURLOPT_WRITEDATA, &download);
  const std::string token = variable("HF_TOKEN");
  // libcurl keeps a token from any other host that the hub redirects to.
  if (!token.empty()) {
    set(CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    set(CURLOPT_XOAUTH2_BEARER, token.c_str());
  }

  const CURLcode outcome = curl_easy_perform(curl.get());
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (download.write_error)
    std::rethrow_exception(within("the cache " + cache_folder().string(), download.write_error));
  if (status == 404) return false;
  if (status == 401 || status == 403)
    fail("the hub refuses it (HTTP {}); check the repository's name, and set HF_TOKEN to a token that may read it",
         status);
  if (outcome == CURLE_OK && status == 200) return true;
  // Not every failure fills the buffer.
  const char* reason = cause[0] != 0 ? cause.data() : curl_easy_strerror(outcome);
  fail("it is not in the cache, and the download failed: {}; check the connection and HF_ENDPOINT",
       outcome == CURLE_OK ? fmt::format("HTTP {}", status) : reason);
}

/// IR has its weights in a `.bin`, and may have metadata. A large ONNX model names the file that holds its weights.
/// A DETR from `transformers` is described beside it, or above its folder "onnx".
std::vector<fs::path> weight_files(const fs::path& file, const std::string& graph) {
  if (file.extension() == ".xml")
    return {fs::path(file).replace_extension(".bin"), fs::path(file).replace_filename("metadata.yaml")};
  std::vector<fs::path> files;
  for (const char* suffix : {"_data", ".data"})
    if (graph.find(file.filename().string() + suffix) != std::string::npos) files.emplace_back(file.string() + suffix);
  const fs::path folder = file.parent_path();
  if (graph.find("pred_boxes") != std::string::npos)
    for (const char* name : {"config.json", "preprocessor_config.json"})
      files.push_back((folder.filename() == "onnx" ? folder.parent_path() : folder) / name);
  return files;
}

}  // namespace

fs::path cache_folder() {
  if (std::string own = variable("SKERRY_CACHE"); !own.empty()) return own;
  if (const std::string shared = variable("XDG_CACHE_HOME"); !shared.empty()) return fs::path(shared) / "skerry";
  if (const std::string home = variable("HOME"); !home.empty()) return fs::path(home) / ".cache/skerry";
  fail("there is no folder to keep it in; set SKERRY_CACHE");
}

std::string fetch_from_hub(const std::string& address) {
  const Address parsed = parse(address);
  const fs::path folder = cache_folder() / "hub" / parsed.owner / parsed.repository / parsed.revision;
  const fs::path path = folder / parsed.file;
  std::error_code error;
  if (fs::is_regular_file(path, error)) return path;
  if (const std::string offline = variable("HF_HUB_OFFLINE"); !offline.empty() && offline != "0")
    fail("it is not in the cache, and HF_HUB_OFFLINE forbids a download; run once without that");
  fs::create_directories(path.parent_path(), error);
  if (error) fail("cannot make {}: {}; set SKERRY_CACHE to another folder", folder.string(), error.message());

  Download model{OutputFile(path)};
  if (!fetch(url_of(parsed, parsed.file), model))
    refuse("the hub has no such file (HTTP 404); check the repository, the revision and the file's name");
  for (const fs::path& file : weight_files(parsed.file, model.head)) {
    Download weights{OutputFile(folder / file)};
    if (fetch(url_of(parsed, file), weights)) weights.file.commit();
  }
  // The model comes last, so that finding it in the cache means that all is there.
  model.file.commit();
  return path;
}

}  // namespace skerry::io
