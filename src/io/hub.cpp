// Finds a model of the hub in the caches, or brings it there. `hub/repository.hpp` shows their layout.
#include "io/hub.hpp"

#include <unistd.h>

#include <optional>

#include "core/fail.hpp"
#include "core/notes.hpp"
#include "io/hub/client.hpp"
#include "io/hub/contents.hpp"
#include "io/hub/environment.hpp"
#include "io/hub/repository.hpp"

namespace skerry::io {
namespace {

namespace fs = std::filesystem;
using hub::Address;
using hub::RemoteFile;
using hub::Repository;

/// Empty for a user without a home.
fs::path own_folder() {
  if (std::string own = hub::variable("SKERRY_CACHE"); !own.empty()) return own;
  if (const fs::path shared = hub::variable("XDG_CACHE_HOME"); !shared.empty()) return shared / "skerry";
  const fs::path home = hub::variable("HOME");
  return home.empty() ? home : home / ".cache/skerry";
}

/// The one that is shared with `huggingface_hub`, and Skerry's own, with the one for new files first.
std::vector<fs::path> caches() {
  std::vector<fs::path> folders{hub::shared_cache(), own_folder().empty() ? "" : own_folder() / "hub"};
  if (!hub::variable("SKERRY_CACHE").empty() && !hub::shared_cache_is_named()) std::swap(folders[0], folders[1]);
  std::erase(folders, fs::path());
  return folders;
}

bool is_file(const fs::path& path) {
  std::error_code missing;
  return fs::is_regular_file(path, missing);
}

/// A folder with some of a revision's files.
struct Snapshot {
  fs::path files;
  /// Marks those that the revision lacks. Without it, any that is not in `files` is taken to be so.
  std::optional<fs::path> absent;
};

std::vector<Snapshot> snapshots_of(const Address& address) {
  std::vector<Snapshot> snapshots;
  // Where Skerry 0.1 kept them.
  if (!own_folder().empty() && address.kind == "models")
    snapshots.push_back({own_folder() / "hub" / address.owner / address.repository / address.written_revision});
  for (const fs::path& cache : caches()) {
    const Repository repository(cache, address);
    if (const std::optional<std::string> commit = repository.commit_of(address.revision))
      snapshots.push_back({repository.snapshot(*commit), repository.absent_files(*commit)});
  }
  return snapshots;
}

struct Cached {
  HubModel model;
  /// An optional companion that the hub was never asked for, as after a download of the model alone.
  std::string unasked;
};

/// Throws if the snapshot has the model, but not in a state to be used.
std::optional<Cached> find_in(const Snapshot& snapshot, const Address& address, const FindCompanions& find_companions) {
  const fs::path path = snapshot.files / address.file;
  if (!is_file(path)) return std::nullopt;
  Cached cached{{path, find_companions(address.file, path)}};
  for (const Companion& companion : cached.model.companions) {
    const fs::path name = address.beside(companion.name);
    if (is_file(snapshot.files / name)) {
      if (hub::is_web_page(snapshot.files / name)) fail("'{}' is a web page", name.string());
    } else if (companion.required) {
      fail("'{}' is missing", name.string());
    } else if (snapshot.absent && !is_file(*snapshot.absent / name)) {
      cached.unasked = name;
    }
  }
  return cached;
}

/// One file on its way into a repository. It holds the blob's lock, and leaves no new file unless it is published.
class Transfer {
 public:
  Transfer(const Repository& repository, std::string commit, fs::path name, RemoteFile remote)
      : repository_(repository),
        commit_(std::move(commit)),
        name_(std::move(name)),
        remote_(std::move(remote)),
        key_(remote_.hash.empty() ? hub::sha1_of_text(commit_ + name_.native()) : remote_.hash),
        lock_(repository.lock_file(key_)) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    if (is_new_) unlink(bytes_.c_str());
  }

  /// Gives the file that holds its bytes, or nothing if the hub has no such file.
  std::optional<fs::path> fetch() {
    const auto serves = [&](const fs::path& file) {
      return is_file(file) && (!remote_.size || fs::file_size(file) == *remote_.size) && !hub::is_web_page(file);
    };
    bytes_ = place();
    if (!remote_.commit.empty() && serves(bytes_)) return bytes_;
    bytes_ = repository_.blob(key_);
    if (!remote_.hash.empty() && serves(bytes_)) return bytes_;
    // What a killed run left under this name is resumed.
    bytes_ = lock_.held() ? repository_.blob(key_ + ".incomplete") : hub::with_unique_ending(bytes_);
    is_new_ = true;
    return hub::download(remote_, bytes_) ? std::optional(bytes_) : std::nullopt;
  }

  fs::path publish() {
    if (is_new_) {
      const fs::path blob = repository_.blob(remote_.hash.empty() ? hub::sha256_of_file(bytes_) : remote_.hash);
      fs::rename(bytes_, blob);
      bytes_ = blob;
      is_new_ = false;
    }
    if (bytes_ != place()) repository_.link(commit_, name_, bytes_);
    return place();
  }

 private:
  fs::path place() const { return repository_.snapshot(commit_) / name_; }

  const Repository& repository_;
  std::string commit_;
  fs::path name_;
  RemoteFile remote_;
  std::string key_;
  hub::FileLock lock_;
  fs::path bytes_;
  bool is_new_ = false;
};

Repository writable_repository(const Address& address, const RemoteFile& model) {
  // `huggingface_hub` could make nothing of files that belong to no commit.
  const std::vector<fs::path> folders = model.commit.empty() ? std::vector{cache_folder() / "hub"} : caches();
  for (const fs::path& cache : folders)
    if (Repository repository(cache, address); repository.prepare()) return repository;
  if (folders.empty()) fail("there is no folder to keep it in; set HF_HOME or SKERRY_CACHE");
  fail("cannot write to {}; set SKERRY_CACHE to another folder", folders.back().string());
}

/// Gives false if the hub has no such file.
bool fetch_companion(const Address& address, const fs::path& name, const Repository& repository,
                     const std::string& commit, const RemoteFile& model) {
  std::optional<RemoteFile> remote = hub::describe(address.url(name, address.revision), hub::Retry::yes);
  // The branch has moved since the model came.
  if (remote && !model.commit.empty() && !remote->commit.empty() && remote->commit != commit)
    remote = hub::describe(address.url(name, commit), hub::Retry::yes);
  if (!remote) return false;
  // It would wait for the model's lock for ever.
  if (name == address.file || (!model.hash.empty() && remote->hash == model.hash))
    fail("the server offers the model itself for it; check HF_ENDPOINT");
  Transfer transfer(repository, commit, name, *remote);
  if (!transfer.fetch()) return false;
  transfer.publish();
  return true;
}

[[noreturn]] void refuse_missing() {
  refuse("the hub has no such file (HTTP 404); check the repository, the revision and the file's name");
}

HubModel download_model(const Address& address, const FindCompanions& find_companions, hub::Retry retry) {
  const std::optional<RemoteFile> remote = hub::describe(address.url(address.file, address.revision), retry);
  if (!remote) refuse_missing();
  const Repository repository = writable_repository(address, *remote);
  const std::string commit = remote->commit.empty() ? hub::sha1_of_text(address.revision) : remote->commit;
  Transfer model(repository, commit, address.file, *remote);
  const std::optional<fs::path> bytes = model.fetch();
  if (!bytes) refuse_missing();

  const std::vector<Companion> companions = find_companions(address.file, *bytes);
  for (const Companion& companion : companions) {
    const fs::path name = address.beside(companion.name);
    try {
      if (fetch_companion(address, name, repository, commit, *remote)) continue;
      if (companion.required) fail("the hub has no such file (HTTP 404); name a revision that has the weights too");
      repository.mark_absent(commit, name);
    } catch (const Error&) {
      rethrow_within(fmt::format("its file '{}'", name.string()));
    }
  }
  const fs::path path = model.publish();
  repository.set_commit(address.revision, commit);
  return {path, companions};
}

}  // namespace

fs::path cache_folder() {
  fs::path folder = own_folder();
  if (folder.empty()) fail("there is no folder to keep it in; set SKERRY_CACHE");
  return folder;
}

HubModel fetch_from_hub(const std::string& address, const FindCompanions& find_companions) {
  const Address parsed = Address::parse(address);
  std::optional<Cached> usable;
  std::string lack = "it is not in the cache";
  for (const Snapshot& snapshot : snapshots_of(parsed)) {
    try {
      const std::optional<Cached> cached = find_in(snapshot, parsed, find_companions);
      if (cached && cached->unasked.empty()) return cached->model;
      if (!usable) usable = cached;
    } catch (const Error& error) {
      lack = fmt::format("the copy in the cache is of no use ({})", error.what());
    }
  }
  try {
    if (hub::is_offline()) fail("{}, and HF_HUB_OFFLINE forbids a download; run once without that", lack);
    return download_model(parsed, find_companions, usable ? hub::Retry::no : hub::Retry::yes);
  } catch (const fs::filesystem_error& error) {
    if (!usable)
      fail("cannot write {}: {}; set HF_HUB_CACHE to another folder", error.path1().string(), error.code().message());
  } catch (const Error&) {
    if (!usable) throw;
  }
  tell_note_handler(fmt::format("{} is used without '{}', which the hub could not be asked for; run once online",
                                address, usable->unasked));
  return usable->model;
}

void make_hard_link(const fs::path& link) {
  std::error_code error;
  if (!fs::is_symlink(link, error)) return;
  const fs::path draft = hub::with_unique_ending(link);
  fs::create_hard_link(fs::canonical(link, error), draft, error);
  if (!error) fs::rename(draft, link, error);
  // Renaming does nothing if another process has made the same link meanwhile.
  unlink(draft.c_str());
}

}  // namespace skerry::io
