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
#include "io/paths.hpp"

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

/// A folder with some of a revision's files.
struct Snapshot {
  fs::path files;
  /// None in Skerry 0.1's layout, where a file that is not there is one that the revision lacks.
  std::optional<Repository> repository;
  std::string commit;
};

std::vector<Snapshot> snapshots_of(const Address& address) {
  std::vector<Snapshot> snapshots;
  // Where Skerry 0.1 kept them.
  if (!own_folder().empty() && address.kind == "models")
    snapshots.push_back({own_folder() / "hub" / address.owner / address.repository / address.written_revision});
  for (const fs::path& cache : caches()) {
    const Repository repository(cache, address);
    if (const std::optional<std::string> commit = repository.commit_with(address.revision, address.file))
      snapshots.push_back({repository.snapshot(*commit), repository, *commit});
  }
  return snapshots;
}

struct Cached {
  Snapshot snapshot;
  HubModel model;
  /// Optional companions that the hub was never asked for, as after `hf download`.
  std::vector<Companion> unasked;
};

/// Throws if the snapshot has the model, but not in a state to be used.
std::optional<Cached> find_in(const Snapshot& snapshot, const Address& address, const FindCompanions& find_companions) {
  const fs::path path = snapshot.files / address.file;
  if (!is_file(path)) return std::nullopt;
  Cached cached{snapshot, {path, find_companions(address.file, path)}};
  for (const Companion& companion : cached.model.companions) {
    const fs::path name = address.beside(companion.name);
    if (is_file(snapshot.files / name)) {
      if (hub::is_web_page(snapshot.files / name)) fail("'{}' is a web page", name.string());
    } else if (companion.required) {
      fail("'{}' is missing", name.string());
    } else if (snapshot.repository && !is_file(snapshot.repository->absent_files(snapshot.commit) / name)) {
      cached.unasked.push_back(companion);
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

  void publish(HubModel& model) {
    if (is_new_) {
      // Without a hash it has no name among the blobs.
      const fs::path kept = remote_.hash.empty() ? place() : repository_.blob(remote_.hash);
      fs::create_directories(kept.parent_path());
      fs::rename(bytes_, kept);
      if (remote_.hash.empty()) model.unverified.push_back(kept);
      bytes_ = kept;
      is_new_ = false;
    }
    if (bytes_ != place()) repository_.link(commit_, name_, bytes_);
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

/// Brings companions into the snapshot of their model.
struct CompanionFetcher {
  const Address& address;
  const Repository& repository;
  std::string commit;
  hub::Retry retry;
  /// What the server has just said of the model, if anything.
  RemoteFile remote_model;

  void fetch(const std::vector<Companion>& companions, HubModel& model) const {
    for (const Companion& companion : companions) {
      const fs::path name = address.beside(companion.name);
      try {
        if (fetch_file(name, model)) continue;
        if (companion.required) fail("the hub has no such file (HTTP 404); name a revision that has the weights too");
        repository.mark_absent(commit, name);
      } catch (const Error&) {
        rethrow_within(fmt::format("its file '{}'", name.string()));
      }
    }
  }

  /// Gives false if the hub has no such file.
  bool fetch_file(const fs::path& name, HubModel& model) const {
    std::optional<RemoteFile> remote = hub::describe(address.url(name, address.revision), retry);
    // The branch has moved since the model came.
    if (remote && !remote_model.commit.empty() && !remote->commit.empty() && remote->commit != commit)
      remote = hub::describe(address.url(name, commit), retry);
    if (!remote) return false;
    // It would wait for the model's lock for ever.
    if (name == address.file || (!remote->hash.empty() && remote->hash == remote_model.hash))
      fail("the server offers the model itself for it; check HF_ENDPOINT");
    Transfer transfer(repository, commit, name, *remote);
    if (!transfer.fetch()) return false;
    transfer.publish(model);
    return true;
  }
};

[[noreturn]] void refuse_missing() {
  refuse("the hub has no such file (HTTP 404); check the repository, the revision and the file's name");
}

HubModel download_model(const Address& address, const FindCompanions& find_companions, hub::Retry retry) {
  const std::optional<RemoteFile> remote = hub::describe(address.url(address.file, address.revision), retry);
  if (!remote) refuse_missing();
  const Repository repository = writable_repository(address, *remote);
  const std::string commit = remote->commit.empty() ? hub::sha1_of_text(address.revision) : remote->commit;
  Transfer transfer(repository, commit, address.file, *remote);
  const std::optional<fs::path> bytes = transfer.fetch();
  if (!bytes) refuse_missing();

  HubModel model{repository.snapshot(commit) / address.file, find_companions(address.file, *bytes)};
  CompanionFetcher{address, repository, commit, retry, *remote}.fetch(model.companions, model);
  transfer.publish(model);
  repository.set_commit(address.revision, commit);
  return model;
}

/// The model stays the one that is cached, unless its cache cannot be written.
HubModel complete_model(Address address, Cached cached, const FindCompanions& find_companions) {
  const Snapshot& snapshot = cached.snapshot;
  if (!snapshot.repository || !snapshot.repository->prepare())
    return download_model(address, find_companions, hub::Retry::no);
  address.revision = snapshot.commit;
  CompanionFetcher{address, *snapshot.repository, snapshot.commit, hub::Retry::no}.fetch(cached.unasked, cached.model);
  return cached.model;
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
    if (usable) return complete_model(parsed, *usable, find_companions);
    return download_model(parsed, find_companions, hub::Retry::yes);
  } catch (const fs::filesystem_error& error) {
    if (!usable)
      fail("cannot write {}: {}; set HF_HUB_CACHE to another folder", error.path1().string(), error.code().message());
  } catch (const Error&) {
    if (!usable) throw;
  }
  tell_note_handler(fmt::format("{} is used without '{}', which the hub could not be asked for; run once online",
                                address, usable->unasked.front().name));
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
