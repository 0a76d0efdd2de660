#include "store/archive.hpp"

namespace skerry::store {
namespace {

constexpr std::string_view magic("\x89SKERRY\0", 8);
/// Raise it when an older reader would misread what is written, and go on reading the older versions.
constexpr std::uint64_t version = 1;

// The header is the magic, two numbers, and the index's digest.
constexpr std::size_t number_size = 8;
constexpr std::size_t digest_size = 32;
constexpr std::size_t header_size = magic.size() + (2 * number_size) + digest_size;

std::string little_endian(std::uint64_t number) {
  std::string bytes;
  for (std::size_t i = 0; i < number_size; ++i) bytes += static_cast<char>(number >> (8 * i));
  return bytes;
}

std::uint64_t number_at(std::string_view header, std::size_t offset) {
  std::uint64_t number = 0;
  for (std::size_t i = number_size; i-- > 0;) number = number << 8 | static_cast<unsigned char>(header[offset + i]);
  return number;
}

[[noreturn]] void cut_short() { refuse("it is cut short or damaged; copy it again"); }

/// Reads CBOR for its depth alone, since the parser and the decoders recurse.
struct DepthGauge {
  static constexpr int deepest = 256;

  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool string(std::string& /*value*/) { return true; }
  static bool binary(Json::binary_t& /*value*/) { return true; }
  static bool key(std::string& /*name*/) { return true; }
  bool start_object(std::size_t /*length*/) { return ++depth <= deepest; }
  bool start_array(std::size_t /*length*/) { return ++depth <= deepest; }
  bool end_object() { return --depth >= 0; }
  bool end_array() { return --depth >= 0; }
  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const Json::exception& error) {
    malformed(error.what());
  }

  int depth = 0;
};

}  // namespace

std::size_t ArchiveWriter::add(const Blob& blob) {
  const auto [entry, added] = numbers_.try_emplace(blob.digest(), blobs_.size());
  if (added) blobs_.push_back(blob);
  return entry->second;
}

std::string ArchiveWriter::index(const std::string& kind, Json content) const {
  Json blobs = Json::array();
  for (const Blob& blob : blobs_) blobs.push_back({{"size", blob.size()}, {"digest", blob.digest()}});
  return to_cbor({{"kind", kind}, {"blobs", std::move(blobs)}, {"content", std::move(content)}});
}

void ArchiveWriter::write(const std::string& kind, Json content, const TakeBytes& take) const {
  const std::string bytes = index(kind, std::move(content));
  take(std::string(magic) + little_endian(version) + little_endian(bytes.size()) + digest_of(bytes));
  take(bytes);
  for (const Blob& blob : blobs_) blob.read(take);
}

std::string ArchiveWriter::digest(Json content) const { return digest_of(index({}, std::move(content))); }

bool Archive::starts_like(const Storage& storage) {
  const std::string head = storage.read(0, std::min<std::uint64_t>(storage.size(), magic.size()));
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < head.size(); ++i) wrong += head[i] != magic[i];
  return !head.empty() && wrong <= (head.size() == magic.size() ? 1 : 0);
}

Archive::Archive(const std::shared_ptr<const Storage>& storage, const std::string& kind) {
  if (!starts_like(*storage)) refuse("it is not a {} of Skerry's, or its first bytes are damaged", kind);
  if (storage->size() < header_size) cut_short();
  const std::string header = storage->read(0, header_size);
  const std::uint64_t written = number_at(header, magic.size());
  if (written == 0 || !header.starts_with(magic)) refuse("its header is damaged; copy it again");
  if (written > version)
    refuse("its format has version {} and this Skerry reads up to {}, so it is newer or damaged; use a newer Skerry",
           written, version);

  std::uint64_t offset = header_size;
  const auto next_blob = [&](std::uint64_t size, std::string digest) {
    if (size > storage->size() - offset) cut_short();
    offset += size;
    return Blob(storage, offset - size, size, std::move(digest));
  };
  const Blob index_blob =
      next_blob(number_at(header, magic.size() + number_size), header.substr(header_size - digest_size));
  reading([&] {
    Json index = from_cbor(index_blob.read());
    if (index.at("kind") != kind) refuse("it holds a {}, not a {}", index.at("kind").get<std::string>(), kind);
    for (const Json& blob : index.at("blobs")) blobs_.push_back(next_blob(blob.at("size"), blob.at("digest")));
    content_ = std::move(index.at("content"));
  });
  if (offset != storage->size()) refuse("it is damaged: other bytes follow its end; copy it again");
}

void Archive::check_blobs() const {
  for (const Blob& blob : blobs_) blob.check();
}

const Blob& Archive::blob(const Json& number) const { return blobs_[index_below(number, blobs_.size())]; }

std::string to_cbor(const Json& json) {
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Json from_cbor(const std::string& bytes) {
  if (DepthGauge gauge; !Json::sax_parse(bytes, &gauge, Json::input_format_t::cbor))
    malformed("it is nested too deeply");
  return Json::from_cbor(bytes);
}

void malformed(std::string_view what) { refuse("its contents are malformed ({}); make it again", what); }

std::int64_t number_within(const Json& json, std::int64_t least, std::int64_t most) {
  if (!json.is_number_integer() || json.get<std::int64_t>() < least || json.get<std::int64_t>() > most)
    malformed(fmt::format("a number should be from {} to {}", least, most));
  return json;
}

}  // namespace skerry::store
