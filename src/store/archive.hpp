#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/fail.hpp"
#include "store/blob.hpp"

/// The one container for all that Skerry stores. docs/architecture.md describes its bytes.
namespace skerry::store {

using Json = nlohmann::json;

class ArchiveWriter {
 public:
  /// Returns the number by which the content refers to it. Equal blobs are stored once.
  std::size_t add(const Blob& blob);
  /// `kind` is as in "bundle".
  void write(const std::string& kind, Json content, const TakeBytes& take) const;
  /// Stands for the content together with the blobs.
  std::string digest(Json content) const;

 private:
  std::string index(const std::string& kind, Json content) const;

  std::vector<Blob> blobs_;
  std::map<std::string, std::size_t> numbers_;
};

class Archive {
 public:
  /// It allows for a damaged byte, so that such a file is not taken for something else.
  static bool starts_like(const Storage& storage);

  /// Checks all but the blobs, each of which is checked when it is read.
  Archive(const std::shared_ptr<const Storage>& storage, const std::string& kind);
  void check_blobs() const;

  const std::vector<Blob>& blobs() const { return blobs_; }
  const Json& content() const { return content_; }
  const Blob& blob(const Json& number) const;

 private:
  Json content_;
  std::vector<Blob> blobs_;
};

std::string to_cbor(const Json& json);
Json from_cbor(const std::string& bytes);

/// For content that has the right checksum, and yet makes no sense.
[[noreturn]] void malformed(std::string_view what);

/// Runs `read`, for which a missing key or a value of the wrong kind is then `malformed`.
template <class Read>
decltype(auto) reading(const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    malformed(error.what());
  }
}

/// A whole number from `least` to `most`.
std::int64_t number_within(const Json& json, std::int64_t least, std::int64_t most);
inline int index_below(const Json& json, std::size_t count) {
  return static_cast<int>(number_within(json, 0, static_cast<std::int64_t>(count) - 1));
}

}  // namespace skerry::store
