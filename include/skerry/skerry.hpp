#pragma once

// The whole public API, but for the headers that need a dependency's own: opencv.hpp, halide.hpp and openvino.hpp.
#include "skerry/backend.hpp"
#include "skerry/files.hpp"
#include "skerry/graph.hpp"
#include "skerry/io.hpp"
#include "skerry/model.hpp"
#include "skerry/ops/analysis.hpp"
#include "skerry/ops/color.hpp"
#include "skerry/ops/drawing.hpp"
#include "skerry/ops/geometry.hpp"
#include "skerry/ops/inference.hpp"
#include "skerry/ops/regions.hpp"
#include "skerry/ops/sampling.hpp"
#include "skerry/pipeline.hpp"
#include "skerry/pipeline_file.hpp"
#include "skerry/stream.hpp"
