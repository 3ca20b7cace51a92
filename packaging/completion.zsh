#compdef millrace

local context state state_descr line
local -A opt_args
local jobs='_files -g "*.(sql|yaml|yml)(-.)"'

_arguments -S \
  '--checkpoint-dir=[keep checkpoints in this folder, and resume from them]:folder:_files -/' \
  '--on=[run the job on an Apache Flink cluster]:flink\://HOST\:PORT: ' \
  '--http=[serve a status page and metrics]:[HOST\:]PORT: ' \
  '*--resnapshot=[read a source table again, and mend its targets]:table: ' \
  '--repair[mend the rows that verify finds to differ]' \
  '--output=[how results are printed]:format:(table csv json)' \
  '--log-format=[how log lines are written]:format:(plain json)' \
  '*-D+[change a setting]:KEY=VALUE: ' \
  '*--var=[give a variable a value]:NAME=VALUE: ' \
  '(-i --init)'{-i+,--init=}'[run these definitions and settings first]:file:_files' \
  '(-f --file)'{-f+,--file=}"[run a job file instead of opening the shell]:job:$jobs" \
  '--catalog=[keep definitions in this file]:file:_files' \
  '--history=[keep the history of the shell in this file]:file:_files' \
  '(- :)'{-h,--help}'[print the commands and options]' \
  '(- :)--version[print the version]' \
  '1:command:((
    run\:"run a job"
    explain\:"check a job file and print its plans"
    check\:"list what would stop a job"
    verify\:"compare the targets of a job with its sources"
    inspect\:"print what a checkpoint folder holds"))' \
  '2: :->operand' && return

[[ $state == operand ]] || return
if [[ $line[1] == inspect ]]; then
  _files -/
else
  eval $jobs
fi
