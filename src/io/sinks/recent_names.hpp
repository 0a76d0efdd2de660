#pragma once

#include <string>
#include <unordered_set>

namespace skerry::io {

/// A set that forgets a name once at least `capacity` others have been asked about since.
class RecentNames {
 public:
  explicit RecentNames(std::size_t capacity) : capacity_(capacity) {}

  /// Returns whether it is new.
  bool insert(const std::string& name) {
    if (newer_.contains(name)) return false;
    const bool is_new = !older_.contains(name);
    if (newer_.size() >= capacity_) {
      older_.swap(newer_);
      newer_.clear();
    }
    newer_.insert(name);
    return is_new;
  }

 private:
  std::size_t capacity_;
  std::unordered_set<std::string> newer_;
  std::unordered_set<std::string> older_;
};

}
