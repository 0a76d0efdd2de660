#pragma once

namespace skerry {

/// Lets any thread wake one that waits in `poll`.
class Wakeup {
 public:
  Wakeup();
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup();

  /// It can be read from a `raise` until the next `clear`.
  int descriptor() const { return descriptor_; }
  void raise() const;
  void clear() const;

 private:
  int descriptor_;
};

}  // namespace skerry
