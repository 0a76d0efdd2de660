#include "job/reporter.hpp"

#include "core/fail.hpp"

namespace skerry::job {

Failure failure_of(Failure::Scope scope, const FrameInfo& frame, const std::exception_ptr& error) {
  Result failed;
  failed.error = within("", {.source = frame.source}, error);
  std::string message = failed.error_message();
  if (scope != Failure::Scope::sink && message.find(frame.source) == std::string::npos) {
    const std::string place = scope == Failure::Scope::frame ? fmt::format(", frame {}", frame.frame) : "";
    message = fmt::format("{}{}: {}", frame.source, place, message);
  }
  return {scope, frame, failed.error, std::move(message)};
}

bool is_usage_error(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const UsageError&) {
    return true;
  } catch (...) {
    return false;
  }
}

}
