#include "serve/http/page_files.hpp"

namespace skerry::serve::http {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr File files[] = {
#include "page_files.inc"
};

const char* type_of(std::string_view name) {
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  return name.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

}

std::optional<Response> page_file(std::string_view name) {
  for (const File& file : files)
    if (file.name == name) return Response{.type = type_of(name), .body = std::string(file.text)};
  return std::nullopt;
}

}
