// Runs a guess on a picture, to see whether it gives possible values.
#pragma once

#include <string>

#include "guesses.hpp"

namespace skerry::cli {

/// The first frame of a file as BGR or, without a path, a drawing.
Image trial_picture(const std::string& path);

/// Why the guess is wrong, or nothing if it may be right.
std::string try_guess(const Guess& guess, const std::string& model_path, const Image& picture);

}
