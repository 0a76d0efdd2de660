#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace skerry::io {

/// A file that gets its name only when it is whole: until `commit` it is NAME.partial, which is removed with this
/// object unless `keep` was called. "-", a device and a pipe are written directly. Its errors leave it to the caller to
/// name the file.
class OutputFile {
 public:
  /// With `kept`, it goes on after that many bytes of `earlier_file(path)`, and its partial file is never removed.
  explicit OutputFile(const std::string& path, std::optional<std::int64_t> kept = {});
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  bool seekable() const;
  /// Changes bytes that were written already, if it is `seekable`.
  void overwrite(std::int64_t offset, std::string_view bytes) const;
  /// Throws if any write has failed.
  void commit();
  /// Leaves the partial file where it is, with only this many bytes. With 0 it changes nothing.
  void keep(std::int64_t bytes);
  /// Leaves it as NAME.failed, which no run resumes, and the next such run replaces.
  void set_aside();

 private:
  void open_partial();
  void take_over(const std::string& earlier, std::int64_t kept);

  std::string target_;
  std::string partial_;
  int descriptor_ = -1;
  int write_error_ = 0;
  bool keep_;
};

/// Of a file and the partial ones that killed runs have left for it, the one written last. Empty if there is none.
std::string earlier_file(const std::string& path);
/// Whether that is the file itself.
bool is_finished(const std::string& path);
/// Whether an `OutputFile` that was just opened for a new name was not alone: another has got, or will get, that name.
bool has_rival(const std::string& path);
/// Whether a run has this very file open to write it.
bool is_in_use(const std::string& file);
/// Throws if another run is writing that file.
void check_not_in_use(const std::string& path);

/// Whether a write to this path may wait for another program, as with a pipe or a terminal.
bool may_block(const std::string& path);

}
