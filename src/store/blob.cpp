#include "store/blob.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/fail.hpp"

namespace skerry::store {
namespace {

std::string to_text(XXH128_hash_t hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string digest_of(std::string_view bytes) { return to_text(XXH3_128bits(bytes.data(), bytes.size())); }

std::shared_ptr<const Storage> Storage::of(std::string bytes) {
  auto storage = std::make_shared<Storage>();
  storage->size_ = bytes.size();
  storage->memory_ = std::move(bytes);
  return storage;
}

std::shared_ptr<const Storage> Storage::open(const std::string& file) {
  auto storage = std::make_shared<Storage>();
  // Opening a pipe would wait for its writer.
  storage->descriptor_ = ::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (storage->descriptor_ < 0 && errno == ENOENT) refuse("there is no such file; check the path");
  struct stat status{};
  if (storage->descriptor_ < 0 || fstat(storage->descriptor_, &status) != 0)
    fail("{}", std::generic_category().message(errno));
  if (!S_ISREG(status.st_mode))
    refuse("it is a {}; name a file", S_ISDIR(status.st_mode) ? "folder" : "pipe or a device");
  storage->size_ = status.st_size;
  storage->trusted_ = (status.st_uid == geteuid() || status.st_uid == 0) && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return storage;
}

Storage::~Storage() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::string Storage::read(std::uint64_t offset, std::uint64_t count) const {
  invariant(offset <= size_ && count <= size_ - offset);
  if (descriptor_ < 0) return memory_.substr(offset, count);
  std::string bytes(count, '\0');
  for (std::uint64_t done = 0; done < count;) {
    const ssize_t got = pread(descriptor_, bytes.data() + done, count - done, static_cast<off_t>(offset + done));
    if (got == 0) fail("its file was cut short while in use; load it again");
    if (got < 0 && errno != EINTR) fail("{}", std::generic_category().message(errno));
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

Blob::Blob(std::shared_ptr<const Storage> whole) : storage_(std::move(whole)), size_(storage_->size()) {
  digest_ = digest_while([](std::string_view) {});
}

std::string Blob::read() const {
  std::string bytes = storage_->read(offset_, size_);
  expect(digest_of(bytes));
  return bytes;
}

void Blob::read(const TakeBytes& take) const { expect(digest_while(take)); }

void Blob::check() const {
  read([](std::string_view) {});
}

std::string Blob::digest_while(const TakeBytes& take) const {
  constexpr std::uint64_t piece_size = 64 << 10;
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  for (std::uint64_t done = 0; done < size_; done += piece_size) {
    const std::string piece = storage_->read(offset_ + done, std::min(piece_size, size_ - done));
    XXH3_128bits_update(&state, piece.data(), piece.size());
    take(piece);
  }
  return to_text(XXH3_128bits_digest(&state));
}

void Blob::expect(const std::string& digest) const {
  if (digest != digest_)
    refuse("a checksum does not match, so it is damaged or was overwritten while in use; get a whole copy");
}

}  // namespace skerry::store
