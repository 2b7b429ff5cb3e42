/*
 * Four functions that libmilter calls, each replaced to cure a fault that users would meet; docs/architecture.md says
 * which. Only the milters link this file, since from the archive it would replace every program's.
 */
#include <dlfcn.h>
#include <libmilter/mfapi.h>
#include <libmilter/mfdef.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "milter/mail/acceptor.h"

/* libmilter's signal thread would take SIGHUP for a stop. */
int sigwait(const sigset_t *signals, int *signal_r) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
	for (;;)
		pause();
}

/* A libmilter that uses select() gives up after a few descriptors that are too high for that. */
static bool next_descriptor_is_too_high(int listener)
{
	int next = LIBMILTER_SELECTS ? dup(listener) : -1;

	return next >= 0 && close(next) == 0 && next >= FD_SETSIZE - 16;
}

/* libmilter would serve only one socket. */
int listen(int listener, int backlog) /* NOLINT(readability-inconsistent-declaration-parameter-name) */
{
	return acceptor_listen(listener, backlog);
}

/* libmilter would spin while there are no descriptors. The connection waits in the backlog instead. */
int accept(int listener, __SOCKADDR_ARG address, socklen_t *len) /* NOLINT(readability-inconsistent-declaration-*) */
{
	bool capped = next_descriptor_is_too_high(listener);
	int fd = capped ? -1 : acceptor_accept(listener, address.__sockaddr__, len);

	if (fd < 0 && (capped || errno == EMFILE || errno == ENFILE)) {
		log_error("no-descriptors", "mail must wait for a file descriptor; %s",
			  capped ? "this libmilter cannot use more" : "raise the limit (LimitNOFILE)");
		thread_sleep(200 * MILLISECOND);
		errno = EMFILE;
	}
	return fd;
}

/* After XCLIENT ADDR=[UNAVAILABLE], Postfix gives the address "unknown", at which libmilter would hang up. */
static void mend_unknown_client(char *packet, size_t len)
{
	size_t family_at = strnlen(packet, len) + 1, address_at = family_at + 3;

	if (address_at < len && slice_is_word(slice_make(packet + address_at, len - address_at - 1), "unknown"))
		packet[family_at] = SMFIA_UNKNOWN;
}

typedef char *packet_reader(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name);

/* Weak, so that a static libmilter keeps its own. So does one that was linked with -Bsymbolic-functions. */
__attribute__((weak)) packet_reader mi_rd_cmd;

char *mi_rd_cmd(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name)
{
	static packet_reader *_Atomic own;

	if (!own)
		own = (packet_reader *)dlsym(RTLD_NEXT, "mi_rd_cmd");
	char *packet = own(fd, timeout, command_r, len_r, name);

	/* An MTA holds back its next packet until this one is acknowledged, and many get no reply to carry that. */
	setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	if (packet && *command_r == SMFIC_CONNECT)
		mend_unknown_client(packet, *len_r);
	return packet;
}
