// The tests that also run on a GPU. They share kernels, so they are compiled as one.

// NOLINTBEGIN(bugprone-suspicious-include)
#include "calls_test.cpp"
#include "float_sums_test.cpp"
#include "known_answers_test.cpp"
#include "layouts_test.cpp"
#include "long_line_test.cpp"
#include "passes_test.cpp"
// NOLINTEND(bugprone-suspicious-include)
