// What `OpenOptions::remote_only` allows. Whoever chose the URL may also control all that its server sends, so the
// protocols, the containers and the links to follow are each chosen from a list.
#pragma once

#include <map>
#include <string>

namespace skerry::io {

/// Throws a `UsageError` unless it is a URL that connects to a server. It never looks at the disk.
void check_remote(const std::string& input);

/// Sets FFmpeg's options for such a URL, whatever they were.
void confine(std::map<std::string, std::string>& options, const std::string& url);

/// Whether a playlist or a manifest of such a source may lead there.
bool is_web_link(std::string_view url);

}
