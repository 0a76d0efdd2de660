#include "core/read_bytes.hpp"

#include <filesystem>
#include <fstream>
#include <system_error>

#include "core/fail.hpp"

namespace skerry {

std::string read_bytes(const std::string& file) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  if (error == std::errc::no_such_file_or_directory) refuse("there is no such file; check the path");
  if (error == std::errc::is_a_directory) refuse("it is a folder; name a file");
  if (error == std::errc::not_supported) refuse("it is a pipe or a device; name a file");
  if (error) fail("{}", error.message());
  std::string bytes(size, '\0');
  if (!std::ifstream(file, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size())))
    fail("{}", std::generic_category().message(errno));
  return bytes;
}

}  // namespace skerry
