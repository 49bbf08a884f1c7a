# Builds and runs a user's project outside the checkout, with the CMake that runs this script.
#
#   cmake -Dway=installed|archive|fetched [-Dnvcc=PATH] -P consume.cmake
#   cmake -Dway=cudpp -Dbuilt=FOLDER -P consume.cmake     installs a build that has upsweep::cudpp

cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${work}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

set(checkout "${CMAKE_CURRENT_LIST_DIR}/../..")
execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
file(COPY "${checkout}/CMakeLists.txt" "${checkout}/cmake" "${checkout}/include"
          "${checkout}/src" DESTINATION "${work}/source")
file(COPY "${CMAKE_CURRENT_LIST_DIR}/consumer" "${CMAKE_CURRENT_LIST_DIR}/cudpp_consumer"
     DESTINATION "${work}")
set(project consumer)
# Highway's portable target alone leaves the kernels empty, and saves half a minute of compiling.
set(ENV{CXXFLAGS} "$ENV{CXXFLAGS} -DHWY_COMPILE_ONLY_SCALAR")
set(headers_only -DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON)

if(way STREQUAL "cudpp")
  run("${CMAKE_COMMAND}" --install "${built}" --prefix "${work}/upsweep-installed")
  set(settings "-DCMAKE_PREFIX_PATH=${work}/upsweep-installed")
  set(project cudpp_consumer)
elseif(way STREQUAL "fetched")
  run(git -C source init --quiet --initial-branch=main)
  run(git -C source add .)
  run(git -C source -c user.name=test -c user.email=test@invalid -c commit.gpgsign=false
      commit --quiet --message=snapshot)
  set(settings "-Dgit_url=file://${work}/source")
else()
  if(way STREQUAL "installed")
    run("${CMAKE_COMMAND}" -G Ninja -S source -B library)
    run("${CMAKE_COMMAND}" --build library)
    run("${CMAKE_COMMAND}" --install library --prefix "${work}/upsweep-installed")
  else()
    run("${CMAKE_COMMAND}" -G Ninja -S source -B library ${headers_only})
    run("${CMAKE_COMMAND}" --build library --target package)
    file(GLOB archive "${work}/library/upsweep-*.tar.gz")
    file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${work}")
  endif()
  # The package must stand without the tree that it came from.
  file(REMOVE_RECURSE "${work}/source" "${work}/library")
  file(GLOB prefix "${work}/upsweep-*")
  set(settings "-DCMAKE_PREFIX_PATH=${prefix}")
endif()

if(nvcc)
  list(APPEND settings "-DCMAKE_CUDA_COMPILER=${nvcc}" -DCMAKE_CUDA_ARCHITECTURES=75)
endif()
run("${CMAKE_COMMAND}" -G Ninja -S ${project} -B build ${settings})
run("${CMAKE_COMMAND}" --build build)
run(build/consumer)
file(REMOVE_RECURSE "${work}")
