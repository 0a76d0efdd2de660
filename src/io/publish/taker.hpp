#pragma once

#include "io/publish/outbox.hpp"

namespace skerry::io::publish {

/// A broker or a webhook. Making one checks its URL, and touches no network.
class Taker {
 public:
  virtual ~Taker() = default;

  /// Its URL, less all that may be a secret.
  virtual std::string name() const = 0;
  /// Sends lines until the outbox is closed, or until something goes wrong, which it returns. It may block for long in
  /// looking up a name or in connecting.
  virtual std::optional<Setback> deliver(Outbox& outbox) = 0;
};

/// Whether `results` means a URL and not a file, even a URL that is malformed.
bool is_meant_as_url(const std::string& results);
/// It refuses a URL that is malformed. Without a `webhook_secret`, the environment's signs.
std::unique_ptr<Taker> taker_for(const std::string& url, const std::string& webhook_secret);

std::unique_ptr<Taker> broker_at(const std::string& url);
std::unique_ptr<Taker> webhook_at(const std::string& url, const std::string& secret);

/// 16 hexadecimal digits that no other job has.
std::string random_id();

}
