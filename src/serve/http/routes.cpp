#include "serve/http/routes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "serve/http/metrics.hpp"
#include "serve/http/page_files.hpp"
#include "serve/http/status_json.hpp"
#include "serve/http/streams.hpp"

namespace skerry::serve::http {
namespace {

using namespace std::chrono_literals;

constexpr auto first_picture_patience = 5s;

/// What a handler works with.
struct Call {
  Service& service;
  Access& access;
  const Traffic& traffic;
  Request request;
  /// What stood for the star in the route's path, decoded.
  std::string name;
  std::string body;
};

Response json(std::string text, int status = 200) {
  return {.status = status, .type = "application/json", .body = std::move(text)};
}

Response jpeg(std::string bytes) { return {.type = "image/jpeg", .body = std::move(bytes)}; }

std::optional<std::int64_t> whole_number(const std::string& text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) return std::nullopt;
  return number;
}

int width_of(const Request& request) {
  if (!request.parameters.contains("width")) return 0;
  const std::int64_t width = whole_number(request.parameter("width")).value_or(0);
  if (width == 0) throw Refusal(400, "'width' must be a whole number of pixels, from 1 up");
  return static_cast<int>(std::min<std::int64_t>(width, 1 << 20));
}

SourceStatus source_named(Service& service, const std::string& name) {
  Status status = service.status(false);
  const auto found = std::ranges::find(status.sources, name, &SourceStatus::name);
  // The name is not repeated, since it may be a URL with its password.
  if (found == status.sources.end()) throw Refusal(404, "there is no source of that name; /v1/sources lists them");
  return std::move(*found);
}

Response get_page_file(Call& call) {
  if (std::optional<Response> file = page_file(call.name.empty() ? "index.html" : call.name)) return std::move(*file);
  throw Refusal(404, "the page has no such file");
}

Response get_health(Call& call) {
  if (!call.service.status(false).working) throw Refusal(503, "the server is stopping");
  return {.type = "text/plain; charset=utf-8", .body = "ok\n"};
}

Response get_metrics(Call& call) {
  return {.type = "text/plain; version=0.0.4; charset=utf-8",
          .body = metrics_text(call.service.status(true), call.traffic)};
}

Response post_session(Call& call) {
  return {.status = 204, .headers = {{"Set-Cookie", call.access.open_session(call.request)}}};
}

Response delete_session(Call& call) {
  return {.status = 204, .headers = {{"Set-Cookie", call.access.close_session(call.request)}}};
}

Response get_status(Call& call) { return json(status_json(call.service.status(true), call.access.has_token())); }
Response get_sources(Call& call) { return json(sources_json(call.service.status(false))); }
Response get_source(Call& call) { return json(source_json(source_named(call.service, call.name))); }

Response put_source(Call& call) {
  const bool is_new = call.service.put_source(call.name, call.body);
  return json(source_json(source_named(call.service, call.name)), is_new ? 201 : 200);
}

Response delete_source(Call& call) {
  call.service.remove_source(call.name);
  return {.status = 204};
}

Response get_snapshot(Call& call) {
  const Snapshot snapshot = call.service.snapshot(call.name, width_of(call.request), 0, first_picture_patience);
  if (!snapshot.jpeg)
    throw Refusal(503, "the source has given no picture yet; see its state", Guard::none, {{"Retry-After", "1"}});
  return jpeg(*snapshot.jpeg);
}

Response get_picture_stream(Call& call) {
  return picture_stream(call.service, source_named(call.service, call.name).name, width_of(call.request));
}

Response get_event_picture(Call& call) {
  const std::optional<std::int64_t> number = whole_number(call.name);
  if (!number) throw Refusal(404, "an event goes by its number; /v1/status lists them");
  return jpeg(call.service.event_picture(*number));
}

Response get_results(Call& call) {
  const std::string name = call.request.parameter("source");
  return results_stream(call.service.lines(), name.empty() ? name : source_named(call.service, name).name);
}

Response post_run(Call& call) {
  const char* const cure = "send the picture's file as the whole body, as `curl --data-binary @FILE` does";
  if (call.body.empty()) throw Refusal(400, fmt::format("the body is empty; {}", cure));
  if (lower_case(call.request.header("content-type")).starts_with("multipart/") && call.body.starts_with("--"))
    throw Refusal(400, fmt::format("the body is a multipart form; {}", cure));
  // Some clients list it by default, but none as their first choice.
  const bool draw = lower_case(call.request.header("accept")).starts_with("image/jpeg");
  Answer answer = call.service.run(std::move(call.body), call.request.parameter("source"), draw);
  if (answer.failed || !draw) return json(std::move(answer.line), answer.failed ? 422 : 200);
  if (answer.jpeg.empty()) throw Refusal(406, "the pipeline gave no picture; leave out 'Accept: image/jpeg'");
  return jpeg(std::move(answer.jpeg));
}

struct Route {
  /// A star stands for a name, which may hold slashes.
  std::string_view path;
  std::string_view method;
  Response (*handler)(Call&);
  /// It holds no data, and needs no token.
  bool is_open = false;
};

/// The first path that fits is taken.
constexpr Route routes[] = {
    {"/", "GET", get_page_file, true},
    {"/assets/*", "GET", get_page_file, true},
    {"/healthz", "GET", get_health, true},
    {"/metrics", "GET", get_metrics},
    {"/v1/session", "POST", post_session},
    {"/v1/session", "DELETE", delete_session},
    {"/v1/status", "GET", get_status},
    {"/v1/sources", "GET", get_sources},
    {"/v1/sources/*/snapshot.jpg", "GET", get_snapshot},
    {"/v1/sources/*/stream.mjpg", "GET", get_picture_stream},
    {"/v1/sources/*", "GET", get_source},
    {"/v1/sources/*", "PUT", put_source},
    {"/v1/sources/*", "DELETE", delete_source},
    {"/v1/events/*.jpg", "GET", get_event_picture},
    {"/v1/results", "GET", get_results},
    {"/v1/run", "POST", post_run},
};

/// If the path fits the route's, what stands for its star.
std::optional<std::string> match(const Route& route, std::string_view path) {
  const std::size_t star = route.path.find('*');
  if (star == std::string_view::npos) return path == route.path ? std::optional<std::string>("") : std::nullopt;
  const std::string_view tail = route.path.substr(star + 1);
  if (path.size() < route.path.size() || !path.starts_with(route.path.substr(0, star)) || !path.ends_with(tail))
    return std::nullopt;
  return percent_decoded(path.substr(star, path.size() - star - tail.size()));
}

const Route& permitted_route(const Request& request, const Access& access) {
  const Route* const first = std::ranges::find_if(routes, [&](const Route& r) { return !!match(r, request.path); });
  const bool is_known = first != std::end(routes);
  if (is_known && first->is_open)
    access.check_open(request);
  else
    access.check(request);
  if (!is_known) throw Refusal(404, "there is no such route; see docs/serving.md");

  std::string allowed;
  for (const Route& route : routes) {
    if (route.path != first->path) continue;
    if (route.method == (request.method == "HEAD" ? "GET" : request.method)) return route;
    allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", route.method == "GET" ? "GET, HEAD" : route.method);
  }
  throw Refusal(405, fmt::format("this route takes only {}", allowed), Guard::none, {{"Allow", allowed}});
}

/// Gives each of the service's errors its status.
Response handle(const Route& route, Call call) {
  try {
    return route.handler(call);
  } catch (const NotFound& error) {
    throw Refusal(404, error.what());
  } catch (const TooLarge& error) {
    throw Refusal(413, error.what(), Guard::pixels);
  } catch (const Error& error) {
    if (!call.service.status(false).working) throw Refusal(503, "the server is stopping");
    throw Refusal(dynamic_cast<const UsageError*>(&error) != nullptr ? 400 : 500, error.what());
  }
}

}

Router make_router(Service& service, Access& access, const Traffic& traffic) {
  return [&](const Request& request) -> Action {
    const Route& route = permitted_route(request, access);
    return [&, request](std::string body) {
      return handle(route, {service, access, traffic, request, *match(route, request.path), std::move(body)});
    };
  };
}

}
