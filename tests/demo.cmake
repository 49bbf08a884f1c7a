# Runs the demo on files whose answers are known. Usage: cmake -Ddemo=PROGRAM -P demo.cmake

function(expect path wanted_status pattern)
  execute_process(COMMAND "${demo}" "${path}" RESULT_VARIABLE status OUTPUT_VARIABLE output
                  ERROR_VARIABLE output)
  if(NOT status EQUAL wanted_status OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${path} gave status ${status}, and not '${pattern}' but:\n${output}")
  endif()
endfunction()

string(REPEAT "naïve,line\r\n" 5000 text)
file(WRITE "demo input/unended.txt" "${text}last")
file(WRITE "demo input/one byte" "\n")
file(WRITE "demo input/empty" "")

expect("demo input/unended.txt" 0 "Running on the .PU.*checked: 5001 lines.*65004 bytes restored")
expect("demo input/one byte" 0 "checked: 1 lines.*1 bytes restored")
expect("demo input/empty" 0 "The file is empty")
expect("demo input/missing" 1 "cannot read demo input/missing: No such file")
expect("demo input" 1 "cannot read demo input: Is a directory")
