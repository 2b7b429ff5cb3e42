/* What is made from the tables of commands and settings, so that it cannot fall behind them. Each prints its file. */
#pragma once

void manual_command_page(void);
/* From the daemon's --help, on standard input. */
void manual_daemon_page(void);
void manual_spark_page(void);
void manual_settings_page(void);
void manual_example_configuration(void);
void manual_bash_completion(void);
