// Taskflow's path for the scans, from 3.3 on.
#pragma once

#include "../cudaflow.hpp"
