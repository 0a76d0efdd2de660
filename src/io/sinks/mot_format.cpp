// MOTChallenge's file of results: "frame,id,left,top,width,height,score,-1,-1,-1" for each region.
#include <atomic>

#include "core/fail.hpp"
#include "io/sinks/result_format.hpp"

namespace skerry::io {
namespace {

class Mot : public ResultFormat {
 public:
  explicit Mot(std::vector<std::string> omit) : omit_(std::move(omit)) {}

  std::string text_of(const Result& result, const Remarks& /*remarks*/) override {
    if (result.error) return {};
    if (const int last = feed_.exchange(result.feed); last >= 0 && last != result.feed) refuse_second_sequence();
    std::string text;
    for (const Region* region : regions_to_score(result.outputs()[output_to_score(result, omit_)])) {
      const Box box = region->box();
      text += fmt::format("{},{},{},{},{},{},{},-1,-1,-1\n", result.frame + 1, region->id.value_or(-1), box.x1, box.y1,
                          box.width(), box.height(), score_of(*region));
    }
    return text;
  }
  void observe(const Result& result, const Remarks& remarks) override { text_of(result, remarks); }

 private:
  std::vector<std::string> omit_;
  std::atomic<int> feed_ = -1;
};

}

void refuse_second_sequence() {
  refuse("MOTChallenge's format holds one sequence in a file; run each source on its own, into a file of its name");
}

std::shared_ptr<ResultFormat> mot_format(std::vector<std::string> omit) {
  return std::make_shared<Mot>(std::move(omit));
}

}
