#include <malloc.h>
#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <limits>
#include <list>
#include <nlohmann/json.hpp>

#include "worker.hpp"

namespace bench {
namespace {

using Json = nlohmann::json;

double seconds_for(const std::function<void()>& call, int times = 1) {
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < times; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// The median time of a call. The first call warms the caches, and counts only if it fills the whole turn.
double take_turn(const std::function<void()>& call, double seconds) {
  // Quick calls are timed in batches, so that the clock's own cost is lost in them.
  constexpr double shortest_batch = 50e-6;
  const double first = seconds_for(call);
  if (first >= seconds) return first;
  std::vector<double> times;
  int batch = 1;
  for (double spent = 0; spent < seconds || times.empty();) {
    const double taken = seconds_for(call, batch);
    spent += taken;
    if (taken < shortest_batch)
      batch *= 2;
    else
      times.push_back(taken / batch);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

long anonymous_bytes() {
  std::ifstream totals("/proc/self/smaps_rollup");
  long kilobytes = 0;
  for (std::string word; totals >> word;)
    if (word == "Anonymous:" && totals >> kilobytes) return kilobytes * 1024;
  throw std::runtime_error("cannot read this process's memory from /proc/self/smaps_rollup");
}

/// The heap and stack that a call touches for the first time. The heap never shrinks here, so this is its peak.
long new_memory(const std::function<void()>& call) {
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  malloc_trim(0);
  const long before = anonymous_bytes();
  call();
  return anonymous_bytes() - before;
}

Picture read_picture(const Json& given) {
  constexpr std::size_t cache_line = 64;
  const std::string path = given.at("path");
  Picture picture{given.at("color"), given.at("dtype"), given.at("width"), given.at("height"),
                  std::filesystem::file_size(path)};
  void* memory = std::aligned_alloc(cache_line, ((picture.bytes / cache_line) + 1) * cache_line);
  picture.data.reset(static_cast<std::byte*>(memory), std::free);
  if (!memory || !std::ifstream(path).read(static_cast<char*>(memory), static_cast<std::streamsize>(picture.bytes)))
    throw std::runtime_error("cannot read " + path);
  return picture;
}

std::string save(const Elements& elements, const std::string& path) {
  std::ofstream file(path);
  if (!file.write(reinterpret_cast<const char*>(elements.bytes.data()), std::ssize(elements.bytes)).flush())
    throw std::runtime_error("cannot write " + path);
  return elements.dtype;
}

class Server {
 public:
  explicit Server(const Library& library) : library_(library) {}

  Json answer(const Json& request) {
    const std::string verb = request.at("do");
    if (verb == "describe") return library_.description;
    if (verb == "enter") return enter(request);
    if (verb == "clear") {
      entered_.clear();
      jobs_.clear();
      return nullptr;
    }
    const auto& [job, contestant] = entered_.at(request.at("id"));
    library_.set_threads(job->threads);
    if (verb == "prepare") return seconds_for(contestant.prepare);
    if (verb == "time") return take_turn(contestant.call, request.at("seconds"));
    if (verb == "memory") return new_memory(contestant.call);
    if (verb != "save") throw std::runtime_error("there is no request '" + verb + "'");
    contestant.call();
    return save(contestant.outputs(), request.at("path"));
  }

 private:
  Json enter(const Json& request) {
    Job& job = jobs_.emplace_back(Job{request.at("name"),
                                      {},
                                      request.at("threads"),
                                      request.at("allocating"),
                                      request.at("output_bytes"),
                                      request.at("chain")});
    for (const Json& input : request.at("inputs")) job.inputs.push_back(read_picture(input));
    Json listed = Json::array();
    for (Contestant& one : library_.contestants(job)) {
      listed.push_back({{"id", entered_.size()}, {"name", one.name}, {"note", one.note}, {"able", bool(one.call)}});
      entered_.emplace_back(&job, std::move(one));
    }
    return listed;
  }

  const Library& library_;
  std::list<Job> jobs_;
  std::vector<std::pair<const Job*, Contestant>> entered_;
};

}

void serve(const Library& library) {
  // Freed memory stays with the process, so that no library pays page faults for the temporaries inside its calls.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, std::numeric_limits<int>::max());
  Server server(library);
  for (std::string line; std::getline(std::cin, line);) {
    Json reply;
    try {
      reply = {{"answer", server.answer(Json::parse(line))}};
    } catch (const std::exception& error) {
      reply = {{"error", error.what()}};
    }
    std::cout << reply << '\n' << std::flush;
  }
}

}  // namespace bench
