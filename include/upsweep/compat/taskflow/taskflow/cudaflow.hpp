// Taskflow 3.2's path for cuda/cudaflow.hpp.
#pragma once

#include "cuda/cudaflow.hpp"
