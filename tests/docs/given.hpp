// The names that the manual's snippets take as given.
#pragma once

#include <openvino/runtime/core.hpp>
#include <skerry/skerry.hpp>

namespace sk = skerry;

extern sk::Graph graph;
extern sk::Pipeline pipeline;
extern sk::Value faces;
extern sk::Image my_buffer, picture;
extern std::uint8_t* pixels;
extern int width, height, stride;
extern ov::Core core;
extern ov::RemoteContext remote;

void use(double time, const sk::Data& data);
