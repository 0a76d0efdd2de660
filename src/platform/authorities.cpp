#include "platform/authorities.hpp"

#include <unistd.h>

namespace skerry {

std::string system_authorities_file() {
  for (const char* file : {"/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch
                           "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Red Hat, Fedora, Amazon
                           "/etc/ssl/ca-bundle.pem",                             // SUSE
                           "/etc/ssl/cert.pem"})
    if (access(file, R_OK) == 0) return file;
  return {};
}

}  // namespace skerry
