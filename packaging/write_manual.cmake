# Fills farside.1.in with each command's own --help, so that the two cannot disagree.
execute_process(COMMAND ${farside} --help OUTPUT_VARIABLE overview COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n  [a-z+]+" names "${overview}")

set(commands "")
foreach(name ${names})
  string(STRIP ${name} name)
  execute_process(COMMAND ${farside} ${name} --help OUTPUT_VARIABLE help OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\\" "\\e" help "${help}")
  string(REPLACE "-" "\\-" help "${help}")
  string(REPLACE "\n" "\n\\&" help "${help}")
  string(APPEND commands ".SS ${name}\n.nf\n${help}\n.fi\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/farside.1.in ${manual} @ONLY)
