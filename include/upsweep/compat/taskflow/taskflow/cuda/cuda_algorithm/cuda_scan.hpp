// Taskflow 3.2's path for the scans.
#pragma once

#include "../cudaflow.hpp"
