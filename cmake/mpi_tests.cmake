# upsweep_add_mpi_test(name ranks target) runs the target on that many ranks of this machine.
function(upsweep_add_mpi_test name ranks target)
  add_test(NAME ${name} COMMAND "${MPIEXEC_EXECUTABLE}" ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${target}> ${MPIEXEC_POSTFLAGS})
  set(environment
      # Open MPI 4 and 5 must be told to run as root, and with more ranks than cores.
      OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
      OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive
      # MPI keeps memory until the process ends.
      ASAN_OPTIONS=detect_leaks=0)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 300
                                          SKIP_REGULAR_EXPRESSION "needs a GPU")
endfunction()
