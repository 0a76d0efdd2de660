#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace skerry::store {

using TakeBytes = std::function<void(std::string_view)>;

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// XXH3's 128 bits, as 32 hexadecimal digits.
std::string digest_of(std::string_view bytes);

/// Bytes in memory, or a file that is held open. A file takes no memory, and outlives its name. It is not mapped, since
/// that ends the process if another one cuts it short. Errors give the cause; the caller names the file.
class Storage {
 public:
  static std::shared_ptr<const Storage> of(std::string bytes);
  static std::shared_ptr<const Storage> open(const std::string& file);
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage();

  std::uint64_t size() const { return size_; }
  /// Whether it is a file that only this user and the administrator can have written.
  bool trusted() const { return trusted_; }
  std::string read(std::uint64_t offset, std::uint64_t count) const;

 private:
  std::string memory_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  bool trusted_ = false;
};

/// A stretch of a storage, with its digest. Reading it throws if the two do not agree.
class Blob {
 public:
  explicit Blob(std::string bytes = {}) : Blob(Storage::of(std::move(bytes))) {}
  explicit Blob(std::span<const std::byte> bytes) : Blob(std::string(as_text(bytes))) {}
  explicit Blob(std::shared_ptr<const Storage> whole);
  Blob(std::shared_ptr<const Storage> storage, std::uint64_t offset, std::uint64_t size, std::string digest)
      : storage_(std::move(storage)), offset_(offset), size_(size), digest_(std::move(digest)) {}

  std::uint64_t size() const { return size_; }
  const std::string& digest() const { return digest_; }
  std::string read() const;
  /// The first bytes, unchecked.
  std::string head(std::uint64_t most) const { return storage_->read(offset_, std::min(most, size_)); }
  /// Hands the bytes over piece by piece.
  void read(const TakeBytes& take) const;
  void check() const;

 private:
  std::string digest_while(const TakeBytes& take) const;
  void expect(const std::string& digest) const;

  std::shared_ptr<const Storage> storage_;
  std::uint64_t offset_ = 0;
  std::uint64_t size_ = 0;
  std::string digest_;
};

}  // namespace skerry::store
