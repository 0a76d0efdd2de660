// Signatures as in the Standard Webhooks specification.
#pragma once

#include <ctime>
#include <string>

namespace skerry::io::publish {

/// A secret of the form `whsec_BASE64` is decoded, and any other is the key itself.
std::string signing_key(const std::string& secret);

/// The value of the header `webhook-signature`.
std::string signature(const std::string& key, const std::string& id, std::time_t time, const std::string& body);

}
