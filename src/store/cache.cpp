#include "store/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "core/machine.hpp"
#include "io/hub.hpp"
#include "io/sinks/output_file.hpp"
#include "platform/build_id.hpp"
#include "store/archive.hpp"

namespace skerry::store::cache {
namespace {

namespace fs = std::filesystem;

constexpr std::uint32_t default_megabytes = 2048;
/// Each write lists the folder, which must stay quick.
constexpr std::size_t most_entries = 4096;
constexpr std::string_view extension = ".entry";
const char* const kind = "cache entry";

const std::string& own_build() {
  static const std::string id = build_id(reinterpret_cast<const void*>(&own_build));
  return id;
}

std::uint64_t limit() {
  std::uint32_t megabytes = default_megabytes;
  if (const char* text = std::getenv("SKERRY_CACHE_MB"); text != nullptr && *text != '\0') {
    const auto [end, error] = std::from_chars(text, text + std::strlen(text), megabytes);
    if (error != std::errc() || *end != '\0')
      refuse("SKERRY_CACHE_MB is '{}'; give a whole number of megabytes, or 0 to switch the cache off", text);
  }
  return own_build().empty() ? 0 : std::uint64_t{megabytes} << 20;
}

fs::path folder() { return io::cache_folder() / "compiled"; }
std::string name_of(const std::string& key) { return digest_of(own_build() + key); }
fs::path path_of(const std::string& name) { return folder() / (name + std::string(extension)); }

/// Removes the entries that were used longest ago, and with them what killed writers left. A process that has one open
/// goes on reading it.
void trim() {
  struct Entry {
    fs::file_time_type used;
    std::uint64_t size;
    fs::path path;
  };
  std::vector<Entry> entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder())) {
    std::error_code gone;
    Entry entry{file.last_write_time(gone), file.file_size(gone), file.path()};
    if (!gone && entry.path.filename().native().find(extension) != std::string::npos)
      entries.push_back(std::move(entry));
  }
  std::ranges::sort(entries, std::greater(), &Entry::used);
  std::uint64_t room = limit();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i < most_entries && entries[i].size <= room)
      room -= entries[i].size;
    else
      unlink(entries[i].path.c_str());
  }
}

}  // namespace

std::uint64_t largest_entry() { return limit() / 2; }

std::optional<std::string> find(const std::string& key) {
  if (limit() == 0) return std::nullopt;
  try {
    const std::string name = name_of(key);
    const auto file = Storage::open(path_of(name));
    // An entry may be machine code.
    if (!file->trusted()) return std::nullopt;
    const Archive archive(file, kind);
    if (archive.content().at("name") != name) return std::nullopt;
    utimensat(AT_FDCWD, path_of(name).c_str(), nullptr, 0);
    return archive.blob(archive.content().at("blob")).read();
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

void keep(const std::string& key, const Blob& bytes) {
  if (limit() == 0 || bytes.size() > largest_entry()) return;
  try {
    fs::create_directories(folder().parent_path());
    mkdir(folder().c_str(), S_IRWXU);
    const std::string name = name_of(key);
    // What is there did not serve, and may be a link or a file that cannot be written.
    unlink(path_of(name).c_str());
    io::OutputFile file(path_of(name));
    ArchiveWriter archive;
    const std::size_t blob = archive.add(bytes);
    archive.write(kind, {{"name", name}, {"blob", blob}}, [&](std::string_view piece) { file.write(piece); });
    file.commit();
    chmod(path_of(name).c_str(), S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    trim();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run makes it again.
  }
}

fs::path folder_for(const std::string& key) {
  if (limit() == 0) return {};
  fs::path path = io::cache_folder() / "engines" / digest_of(key);
  std::error_code failed;
  fs::create_directories(path, failed);
  return failed ? fs::path() : path;
}

}  // namespace skerry::store::cache
