cmake_minimum_required(VERSION 3.25)
project(cudpp_consumer C)

find_package(upsweep 0.1 REQUIRED)
add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE upsweep::cudpp)
