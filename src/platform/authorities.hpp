#pragma once

#include <string>

namespace skerry {

/// The system's file of trusted certificates, or empty. A bundled TLS library does not know where a distribution has
/// it.
std::string system_authorities_file();

}  // namespace skerry
