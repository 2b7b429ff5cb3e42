#!/bin/sh
# dovecot-junk.sh block|let-through MAILBOX <MESSAGE
# Dovecot runs this as the user bloomgate, with arguments that its mail user has chosen. So it takes only these two
# commands, and only for one mailbox: neither a domain nor the whole site.
set -eu

case $#:${1-} in
2:block) reason='moved to Junk' ;;
2:let-through) reason='moved out of Junk' ;;
*)
	echo "usage: $0 block|let-through MAILBOX <MESSAGE" >&2
	exit 2
	;;
esac

case $2 in
*[!A-Za-z0-9._@=\'-]* | *@*@*) ;;
[A-Za-z0-9]*@*.*) exec /usr/bin/bloomgate "$1" - --for="$2" --author="$2" --reason="$reason" >/dev/null ;;
esac
echo "$0: the user's name must be the address of a mailbox" >&2
exit 2
