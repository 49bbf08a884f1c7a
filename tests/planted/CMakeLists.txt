# Shows that the stand-in finds faults: each test passes only if the check fails in the named way.
function(plant name header right wrong symptom)
  set(original "${PROJECT_SOURCE_DIR}/include/upsweep/${header}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${original}")
  file(READ "${original}" sound)
  string(REPLACE "${right}" "${wrong}" faulty "${sound}")
  if(faulty STREQUAL sound)
    message(FATAL_ERROR "${header} no longer contains '${right}', so plant ${name} elsewhere")
  endif()
  set(overlay "${CMAKE_CURRENT_BINARY_DIR}/${name}")
  file(CONFIGURE OUTPUT "${overlay}/upsweep/${header}" CONTENT "@faulty@" @ONLY)

  add_executable(planted_${name} scan_test.cpp)
  set_target_properties(planted_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(planted_${name} PRIVATE "${overlay}" ..)
  target_link_libraries(planted_${name} PRIVATE host_simt sanitized upsweep::upsweep
                                                GTest::gtest_main)
  add_test(NAME planted.${name} COMMAND planted_${name})
  set_tests_properties(planted.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${symptom}")
endfunction()

plant(operand_swap warp/carry.cuh "combine(op, part, *merged_)" "combine(op, *merged_, part)"
      "wrong result")
plant(block_order gpu/schedule.cuh "const claimed_tile tile = claim();"
      "const claimed_tile tile{simt::block_index(), claim().epoch};" "deadlock")
