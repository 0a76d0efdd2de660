#include "serve/http/message.hpp"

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

}
