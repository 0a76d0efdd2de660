// COCO's file of results: a JSON array with an object for each region, as `COCO.loadRes` reads it.
#include <charconv>
#include <cmath>
#include <filesystem>
#include <mutex>

#include "core/fail.hpp"
#include "io/sinks/coco_categories.hpp"
#include "io/sinks/result_format.hpp"
#include "io/sinks/run_lengths.hpp"

namespace skerry::io {
namespace {

using Cell = Table::Cell;

/// 139 for "000000000139.jpg" and for "COCO_val2014_000000000139.jpg". Any other name stands for itself.
Cell picture_id(const std::string& source) {
  const std::string stem = std::filesystem::path(source).stem();
  const std::string digits = stem.starts_with("COCO_") ? stem.substr(stem.rfind('_') + 1) : stem;
  std::int64_t number = 0;
  const char* const last = digits.data() + digits.size();
  const auto [end, error] = std::from_chars(digits.data(), last, number);
  return error == std::errc() && end == last ? Cell(number) : Cell(stem);
}

/// COCO's compressed counts. From the fourth on, a count is the difference from the last but one. Each is written in
/// signed groups of five bits, lowest first, with a sixth bit that says whether more follow.
std::string compressed(const std::vector<std::int64_t>& counts) {
  std::string text;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    std::int64_t rest = counts[i] - (i > 2 ? counts[i - 2] : 0);
    for (bool more = true; more; rest >>= 5) {
      more = rest < -16 || rest > 15;
      text += static_cast<char>('0' + (rest & 31) + (more ? 32 : 0));
    }
  }
  return text;
}

/// x, y and a score for each point. One that is not finite is written as COCO writes those that are not labelled.
std::string keypoints_of(const Region& region) {
  std::string text;
  for (std::size_t i = 0; i < region.points.size(); ++i) {
    const auto [x, y] = region.points[i];
    const float score = i < region.point_scores.size() ? region.point_scores[i] : 1;
    if (i > 0) text += ", ";
    text += std::isfinite(x + y + score) ? fmt::format("{}, {}, {}", x, y, score) : "0, 0, 0";
  }
  return text;
}

std::string members_of(const Region& region, std::int64_t category) {
  const Box box = region.box();
  std::string text = fmt::format(R"("category_id": {}, "bbox": [{}, {}, {}, {}], "score": {})", category, box.x1,
                                 box.y1, box.width(), box.height(), score_of(region));
  if (!region.points.empty()) text += fmt::format(R"(, "keypoints": [{}])", keypoints_of(region));
  if (region.mask && region.valid()) {
    const RunLengths mask = run_lengths(region, *region.mask);
    text += fmt::format(R"(, "segmentation": {{"size": [{}, {}], "counts": {}}})", mask.size.height, mask.size.width,
                        json_of(Cell(compressed(mask.counts))));
  }
  if (region.id) text += fmt::format(R"(, "track_id": {})", *region.id);
  return text;
}

class Coco : public ResultFormat {
 public:
  explicit Coco(std::vector<std::string> omit) : omit_(std::move(omit)) {}

  std::string text_of(const Result& result, const Remarks& remarks) override {
    if (result.error) return {};
    const std::size_t output = output_to_score(result, omit_);
    const std::vector<const Region*> regions = regions_to_score(result.outputs()[output]);
    std::unique_lock lock(mutex_);
    const Cell id = image_id(result, remarks.is_picture);
    if (!categories_) categories_.emplace(result, output);
    const std::vector<std::int64_t> categories = categories_->ids_of(regions);
    lock.unlock();

    const std::string image =
        fmt::format(R"("image_id": {}, "file_name": {})", json_of(id), json_of(Cell(result.source)));
    std::string text;
    for (std::size_t i = 0; i < regions.size(); ++i)
      text += fmt::format("{}{{{}, {}}}", i == 0 ? "" : separator(), image, members_of(*regions[i], categories[i]));
    return text;
  }
  void observe(const Result& result, const Remarks& remarks) override { text_of(result, remarks); }

  std::string head() const override { return "[\n"; }
  std::string separator() const override { return ",\n"; }
  std::string tail() const override { return "\n]\n"; }

 private:
  /// It refuses an id that another image has, since a scorer would mix their regions.
  Cell image_id(const FrameInfo& frame, bool is_picture) {
    if (!first_) first_ = frame;
    const bool one_video = frame.feed == first_->feed && frame.source == first_->source;
    if (!one_video && (!is_picture || has_video_))
      refuse(
          "COCO's format holds pictures, or the frames of one video, and it was given {} and {}; run each on its own",
          first_->source, frame.source);
    has_video_ = !is_picture;
    if (has_video_) return frame.frame;
    Cell id = picture_id(frame.source);
    if (const auto [other, fresh] = pictures_.emplace(id, frame.source); !fresh)
      refuse("{} and {} would both get the image_id {}; give each picture once, and a name of its own", other->second,
             frame.source, json_of(id));
    return id;
  }

  std::vector<std::string> omit_;
  std::mutex mutex_;
  std::optional<FrameInfo> first_;
  bool has_video_ = false;
  std::map<Cell, std::string> pictures_;
  std::optional<CocoCategories> categories_;
};

}

std::shared_ptr<ResultFormat> coco_format(std::vector<std::string> omit) {
  return std::make_shared<Coco>(std::move(omit));
}

}
