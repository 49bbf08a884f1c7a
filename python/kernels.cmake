# The package's kernels are compiled in a file for each place and lane, so that they build at once.

set(integer_lanes std::uint32_t std::uint64_t std::uint16_t std::uint8_t)

# Adds to `list` a file for each lane in ARGN.
function(upsweep_add_lanes list place header extension)
  foreach(lane IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "kernels_${lane}" name)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.${extension}")
    file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include "@header@"
#include "kernels.hpp"
namespace upsweep::python {
template struct kernels<@place@, @lane@>;
}
]])
    list(APPEND ${list} "${source}")
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()
