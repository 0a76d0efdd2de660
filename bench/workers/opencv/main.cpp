#include <cstring>
#include <opencv2/core/utility.hpp>

#include "cases.hpp"

namespace bench {
namespace {

/// It reads and writes as many bytes in all as the job's inputs and outputs hold.
Contestant plain_copy(const Job& job) {
  std::size_t bytes = job.output_bytes;
  for (const Picture& input : job.inputs) bytes += input.bytes;
  cv::Mat from(job.threads, static_cast<int>(bytes / 2 / job.threads), CV_8U, cv::Scalar(1));
  cv::Mat to = from.clone();
  const auto copy = [=]() mutable {
    cv::parallel_for_({0, from.rows}, [&](const cv::Range& rows) {
      std::memcpy(to.ptr(rows.start), from.ptr(rows.start), from.step[0] * rows.size());
    });
  };
  return {.name = "copy", .call = copy};
}

std::vector<Contestant> contestants(const Job& job) {
  if (!job.chain.empty()) return {job.name == "OpenCV" ? interpreted_calls(job) : interpreted_graph(job)};
  std::vector<Contestant> all;
  for (const auto& [name, table] :
       {std::pair{"OpenCV", &chains()}, {"OpenCV", &lone_ops()}, {"single call", &single_calls()}}) {
    const auto found = table->find(job.name);
    if (found == table->end()) continue;
    const auto work = std::make_shared<Work>(job);
    all.push_back({.name = name,
                   .call = [work, found] { found->second(*work); },
                   .outputs = [work] { return work->elements(); }});
  }
  if (all.empty()) throw std::runtime_error("OpenCV's worker has no calls for " + job.name);
  for (Contestant& graph : gapi_contestants(job)) all.push_back(std::move(graph));
  if (job.output_bytes > 0) all.push_back(plain_copy(job));
  return all;
}

std::string description() {
  const bool avx512 = cv::checkHardwareSupport(CV_CPU_AVX512_SKX);
  const bool avx2 = cv::checkHardwareSupport(CV_CPU_AVX2);
  const std::string vectors = avx512 ? "AVX-512" : avx2 ? "AVX2" : cv::getCPUFeaturesLine();
  return "OpenCV " + cv::getVersionString() + " on " + vectors + "; " +
         (cv::ipp::useIPP() ? cv::ipp::getIppVersion() : "no IPP");
}

}
}

int main() { bench::serve({bench::description(), bench::contestants, cv::setNumThreads}); }
