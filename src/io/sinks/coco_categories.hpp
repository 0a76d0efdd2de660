#pragma once

#include <map>

#include "skerry/stream.hpp"

namespace skerry::io {

/// The `category_id` of each class in one file: COCO's own ids for a model that was trained on COCO, and otherwise the
/// class plus 1. All classes get one numbering, so no two share an id.
class CocoCategories {
 public:
  /// For the regions of this output. It refuses one that joins models whose classes differ.
  CocoCategories(const Result& result, std::size_t output);

  /// Of one frame's regions. Where no model lists the labels, those seen so far stand for them, and it refuses if new
  /// ones would change an id that it has given.
  std::vector<std::int64_t> ids_of(std::span<const Region* const> regions);

 private:
  void learn_labels(std::span<const Region* const> regions);

  /// By class.
  std::map<int, std::string> labels_;
  bool has_all_labels_ = false;
  std::int64_t (*id_of_)(int class_id);
  std::map<int, std::int64_t> given_;
};

}
