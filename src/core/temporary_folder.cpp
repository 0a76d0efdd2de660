#include "core/temporary_folder.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/fail.hpp"
#include "core/read_bytes.hpp"

namespace skerry {
namespace {

std::string temporary_root() {
  const char* chosen = std::getenv("TMPDIR");
  return chosen != nullptr && *chosen != '\0' ? chosen : P_tmpdir;
}

}  // namespace

TemporaryFolder::TemporaryFolder() : parent_(temporary_root()), path_(parent_ + "/skerry-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr)
    fail("cannot make a temporary folder in '{}': {}; set TMPDIR to a folder that can be written", parent_,
         std::generic_category().message(errno));
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TemporaryFolder::operator/(std::string_view name) const { return fmt::format("{}/{}", path_, name); }

std::string TemporaryFolder::write(std::string_view name, std::string_view bytes) const {
  std::string path = *this / name;
  std::ofstream file(path, std::ios::binary);
  file << bytes;
  file.close();
  if (!file) fail("cannot write a temporary file: {}; {}", std::generic_category().message(errno), advice());
  return path;
}

std::string TemporaryFolder::read(std::string_view name) const {
  std::error_code error;
  if (std::filesystem::file_size(*this / name, error) == 0 || error)
    fail("the temporary file '{}' was not written; {}", name, advice());
  return read_bytes(*this / name);
}

std::string TemporaryFolder::advice() const {
  return fmt::format("if '{}' is full, make room there or set TMPDIR to another folder", parent_);
}

}  // namespace skerry
