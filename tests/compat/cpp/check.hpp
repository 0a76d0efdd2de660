// What the parts of the program share. It runs in the folder above, and writes into a folder of its own.
#pragma once

#include <cmath>
#include <skerry/skerry.hpp>
#include <source_location>
#include <string>
#include <vector>

namespace sk = skerry;

/// Reports the line if the condition does not hold, and makes the program fail at its end.
void check(bool holds, const std::string& about = "", std::source_location where = std::source_location::current());

template <class Thrown, class Work>
bool throws(const Work& work) {
  try {
    work();
  } catch (const Thrown&) {
    return true;
  }
  return false;
}

inline bool near(double a, double b) { return std::abs(a - b) < 1e-3; }

/// A path in the program's own folder.
std::string scratch(const std::string& name);
sk::Image gray_image(int level, sk::Size size = {4, 2});
int first_pixel(const sk::Data& image);
/// Checks that each of `steps` gives what the output of its name gives in the pipeline file, on the clip.
void check_same_as_file(const std::string& path, const std::vector<sk::Value>& inputs,
                        const std::vector<std::pair<std::string, sk::Value>>& steps, const sk::Data& constant = {});

void use_data();
void use_image_ops();
void use_region_ops();
void use_pipelines();
void use_files();
void use_streams();
void use_extensions();
void use_dependencies();
