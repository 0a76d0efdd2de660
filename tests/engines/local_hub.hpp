#pragma once

#include <httplib.h>

#include <filesystem>
#include <mutex>
#include <thread>

#include "engines/models.hpp"
#include "io/hub/contents.hpp"

namespace skerry::test {

/// Serves the test models on the loopback interface as the hub would, and notes what it is asked.
class LocalHub {
 public:
  using Request = httplib::Request;
  using Response = httplib::Response;
  /// Gives true if it has answered.
  using Fault = std::function<bool(const Request&, Response&)>;

  static inline const std::string first_commit = std::string(40, 'a');

  LocalHub() : LocalHub(std::make_unique<httplib::Server>(), "http") {}
  LocalHub(const std::string& certificate, const std::string& key)
      : LocalHub(std::make_unique<httplib::SSLServer>(certificate.c_str(), key.c_str()), "https") {}
  ~LocalHub() { stop(); }

  void stop() {
    server_->stop();
    thread_ = {};
  }

  /// Each request with this method: its path, then its token and its range if it had them.
  std::vector<std::string> asked(const std::string& method = "GET") {
    const std::scoped_lock lock(mutex_);
    return asked_[method];
  }

  /// It sees each request first, one at a time.
  void set_fault(Fault fault) {
    const std::scoped_lock lock(mutex_);
    fault_ = std::move(fault);
  }

  static void describe(const std::string& file, Response& response, const std::string& commit = first_commit) {
    response.set_header("X-Repo-Commit", commit);
    response.set_header("ETag", '"' + io::hub::sha256_of_file(file) + '"');
  }

  static void serve(const std::string& file, Response& response, const std::string& commit = first_commit) {
    describe(file, response, commit);
    response.set_content(read_bytes(file), "application/octet-stream");
  }

  std::string url;

 private:
  LocalHub(std::unique_ptr<httplib::Server> server, const std::string& scheme) : server_(std::move(server)) {
    server_->Get(".*/resolve/.+/([^/]+)", [this](const Request& request, Response& out) { answer(request, out); });
    url = scheme + "://127.0.0.1:" + std::to_string(server_->bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    while (!server_->is_running()) std::this_thread::yield();
  }

  void answer(const Request& request, Response& response) {
    const std::scoped_lock lock(mutex_);
    std::string& line = asked_[request.method].emplace_back(request.target);
    for (const char* name : {"Authorization", "Range"})
      if (request.has_header(name)) line += " " + request.get_header_value(name);
    if (fault_ && fault_(request, response)) return;
    const std::string file = model_path(request.matches[1]);
    if (request.path.starts_with("/private/") && request.get_header_value("Authorization") != "Bearer secret")
      response.status = 401;
    else if (!std::filesystem::exists(file))
      response.status = 404;
    else
      serve(file, response);
    if (response.status == 404) response.set_header("X-Error-Code", "EntryNotFound");
  }

  std::unique_ptr<httplib::Server> server_;
  std::mutex mutex_;
  Fault fault_;
  std::map<std::string, std::vector<std::string>> asked_;
  std::jthread thread_;
};

}  // namespace skerry::test
