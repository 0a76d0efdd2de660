#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "skerry/stream.hpp"

namespace skerry::io {

inline constexpr std::string_view source_field = "{source}";
inline constexpr std::string_view frame_field = "{frame}";
inline constexpr std::string_view index_field = "{index}";
inline constexpr std::string_view id_field = "{id}";

/// The pattern with each field replaced by its text, which is not searched for fields in turn.
std::string filled(std::string_view pattern, const std::map<std::string_view, std::string>& fields);

/// What `{source}` stands for. Only a picture in a folder keeps the folders above it, so the name never leads outside.
std::string short_name(const std::string& source, bool within_folder);

/// The same for a name that the user chose, which loses nothing but its slashes.
std::string whole_name(std::string name);
/// "out.2.mp4" for "out.mp4".
std::string numbered(const std::string& path, int number);

/// A record's field, or null for any other entry and a record without it.
const Data* field_of(const Data& entry, std::string_view name);

/// What `{id}` stands for in each entry of an output: the id of its field `region`, or of the region that it was cut
/// from. It refuses if those regions are not among the outputs too.
std::vector<std::optional<std::int64_t>> ids_behind(const Result& result, const std::string& output);

}
