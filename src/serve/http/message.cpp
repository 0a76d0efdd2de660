#include "serve/http/message.hpp"

#include <charconv>

#include "io/sinks/result_json.hpp"

namespace skerry::serve::http {
namespace {

std::string value_of(const Request::Values& values, const std::string& name) {
  const auto found = values.find(name);
  return found == values.end() ? "" : found->second;
}

}

std::string Request::header(const std::string& name) const { return value_of(headers, name); }
std::string Request::parameter(const std::string& name) const { return percent_decoded(value_of(parameters, name)); }
std::string Request::cookie(const std::string& name) const { return value_of(cookies, name); }

Response response_to(const Refusal& refusal) {
  return {.status = refusal.status,
          .type = "application/json",
          .body = "{\"error\":" + io::json_of(Table::Cell(std::string(refusal.what()))) + "}\n",
          .headers = refusal.headers};
}

const Headers& common_headers() {
  static const auto* const headers =
      new Headers{{"Cache-Control", "no-store"},
                  {"Content-Security-Policy",
                   "default-src 'self'; img-src 'self' blob:; object-src 'none'; base-uri 'none'; form-action 'self'; "
                   "frame-ancestors 'none'"},
                  {"Cross-Origin-Resource-Policy", "same-origin"},
                  {"Referrer-Policy", "same-origin"},
                  {"X-Content-Type-Options", "nosniff"}};
  return *headers;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size()) {
      const char* const digits = text.data() + i + 1;
      if (unsigned char value = 0; std::from_chars(digits, digits + 2, value, 16).ptr == digits + 2) {
        byte = value;
        i += 2;
      }
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}
