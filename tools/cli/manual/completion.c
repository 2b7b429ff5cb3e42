#include <stdio.h>

#include "tools/cli/commands.h"
#include "tools/cli/manual/manual.h"

/* `spec` maps each command to the start of its arguments, then "|", then its options, those that take a value ending in
 * "=". */
static const char completer[] =
	"\t)\n"
	"\tlocal word=${COMP_WORDS[COMP_CWORD]} name= choices= each i count=0 dir=()\n"
	"\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
	"\t\teach=${COMP_WORDS[i]}\n"
	"\t\tif [[ \" $common ${spec[${name:-.}]#*|} \" == *\" $each= \"* ]]; then\n"
	"\t\t\t[[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))\n"
	"\t\t\t((++i < COMP_CWORD)) || return 0\n"
	"\t\t\t[[ $each != @(-d|--dir|-c|--config) ]] || dir+=(\"$each\" \"${COMP_WORDS[i]}\")\n"
	"\t\telif [[ $each == -* || $each == help ]]; then\n"
	"\t\t\tcontinue\n"
	"\t\telif [[ ${spec[${name:-.}]} ]]; then\n"
	"\t\t\t((count++))\n"
	"\t\telse\n"
	"\t\t\tname+=${name:+ }$each\n"
	"\t\tfi\n"
	"\tdone\n"
	"\tif [[ $word == -* ]]; then\n"
	"\t\tchoices=\"$common ${spec[${name:-.}]#*|}\"\n"
	"\telif [[ ! ${spec[${name:-.}]} ]]; then\n"
	"\t\tfor each in \"${!spec[@]}\"; do\n"
	"\t\t\t[[ $each == \"${name:+$name }\"* ]] && each=${each#\"${name:+$name }\"} && choices+=\" ${each% *}\"\n"
	"\t\tdone\n"
	"\telif [[ $count == 0 && ${spec[$name]} == ?(\\[)LIST* ]]; then\n"
	"\t\tchoices=$(\"$1\" \"${dir[@]}\" lists 2>/dev/null | sed -e 1d -e 's/ .*//')\n"
	"\tfi\n"
	"\tmapfile -t COMPREPLY < <(compgen -W \"${choices//=/}\" -- \"$word\" | sort -u)\n"
	"}\n"
	"complete -o default -F _bloomgate bloomgate\n";

static void list_options(const struct cli_option *option)
{
	for (; option && option->name; option++) {
		printf(" --%s%s", option->name, option->value ? "=" : "");
		if (option->letter)
			printf(" -%c%s", option->letter, option->value ? "=" : "");
	}
}

void manual_bash_completion(void)
{
	const struct command *command;

	fputs("# Completion for bloomgate.\n_bloomgate() {\n\tlocal common='", stdout);
	list_options(common_options);
	fputs("'\n\tlocal -A spec=(\n", stdout);
	for (size_t i = 0; (command = commands_at(i)); i++) {
		printf("\t\t['%s']='%.6s|", command->name, command->arguments ? command->arguments : "");
		list_options(command->options);
		puts("'");
	}
	fputs(completer, stdout);
}
