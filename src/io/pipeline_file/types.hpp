// The types of a pipeline file's inputs, read and written.
#pragma once

#include "io/pipeline_file/yaml.hpp"
#include "skerry/type.hpp"

/// Types and shapes, from YAML and back.
namespace skerry::pipeline_file {

/// -1 leaves an axis open.
Shape read_shape(const Item& item);
Type read_type(const Item& item);

Item write_shape(const Shape& shape);
Item write_type(const Type& type);

}
