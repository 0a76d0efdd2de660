#pragma once

#include <map>
#include <string>
#include <string_view>

namespace skerry::io {

inline constexpr std::string_view source_field = "{source}";
inline constexpr std::string_view frame_field = "{frame}";
inline constexpr std::string_view index_field = "{index}";
inline constexpr std::string_view id_field = "{id}";
/// A `FrameClock` gives its text: `{time_field, clock.at(frame).name()}`.
inline constexpr std::string_view time_field = "{time}";

inline bool has_field(std::string_view pattern, std::string_view field) {
  return pattern.find(field) != std::string_view::npos;
}

/// The pattern with each field replaced by its text, which is not searched for fields in turn.
std::string filled(std::string_view pattern, const std::map<std::string_view, std::string>& fields);

/// What `{source}` stands for. Only a picture in a folder keeps the folders above it, so the name never leads outside.
std::string short_name(const std::string& source, bool within_folder);

/// The same for a name that the user chose, which loses nothing but its slashes.
std::string whole_name(std::string name);
/// "out.2.mp4" for "out.mp4".
std::string numbered(const std::string& path, int number);
/// The pattern up to the last slash before its first field: "rec/" for "rec/{source}/{time}.mp4".
std::string fixed_folder(const std::string& pattern);

}
