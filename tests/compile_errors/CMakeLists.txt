add_library(misuse_with_none_selected OBJECT misuse.cpp)
target_link_libraries(misuse_with_none_selected PRIVATE upsweep::upsweep upsweep_warnings)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS misuse.cpp)
set(selector "defined\\(([A-Z_]+)\\) +// (.+)")
file(STRINGS misuse.cpp lines REGEX "${selector}")
foreach(line IN LISTS lines)
  string(REGEX MATCH "${selector}" matched "${line}")
  add_test(NAME compile_error.${CMAKE_MATCH_1}
           COMMAND "${CMAKE_CXX_COMPILER}" -std=c++17 -fsyntax-only -D${CMAKE_MATCH_1}
                   "-I${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp")
  set_tests_properties(compile_error.${CMAKE_MATCH_1} PROPERTIES
                       PASS_REGULAR_EXPRESSION "failed[^\n]*upsweep: [^\n]*${CMAKE_MATCH_2}")
endforeach()
