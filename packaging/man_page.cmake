# Installs the man page of `program`, which is made in `folder` from what its --help prints.

function(help_of result)
    execute_process(COMMAND ${program} ${ARGN} --help OUTPUT_VARIABLE text
                    COMMAND_ERROR_IS_FATAL ANY)
    set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(append_section title text)
    string(REPLACE "\\" "\\e" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    string(REPLACE "`" "\\(ga" text "${text}")
    string(REPLACE "'" "\\(aq" text "${text}")
    string(REPLACE "\n." "\n\\&." text "${text}")
    file(APPEND ${page} ".SH \"${title}\"\n.nf\n${text}.fi\n")
endfunction()

get_filename_component(name ${program} NAME)
set(page ${folder}/${name}.1)
set(summary_narrowfp "see, convert and check the narrow floats of GPU kernels")
set(summary_narrowfp-hipcc "build HIP programs for the CPU")
set(summary_narrowfp-gdb "debug kernels, with narrow floats as numbers")
file(WRITE ${page} ".TH ${name} 1 \"\" \"narrowfp ${version}\"\n"
                   ".SH NAME\n${name} \\- ${summary_${name}}\n")

help_of(overview)
append_section(DESCRIPTION "${overview}")
string(REGEX MATCH "\nCommands:(\n  [^\n]+)+" listing "${overview}")
string(REGEX MATCHALL "\n  [a-z]+" commands "${listing}")
foreach(command IN LISTS commands)
    string(STRIP "${command}" command)
    help_of(help ${command})
    append_section("${name} ${command}" "${help}")
endforeach()
file(APPEND ${page} ".SH SEE ALSO\nThe manual is in share/doc/narrowfp, beside this page's folder.\n")

file(INSTALL ${page} DESTINATION ${CMAKE_INSTALL_PREFIX}/share/man/man1)
