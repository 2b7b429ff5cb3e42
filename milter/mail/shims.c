#include "milter/mail/shims.h"

#include <dlfcn.h>
#include <libmilter/mfapi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "milter/mail/session.h"

typedef char *packet_reader(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name);

void shim_wait_for_ever(void)
{
	for (;;)
		pause();
}

int shim_accept(int listener, struct sockaddr *address, socklen_t *len)
{
	int fd = accept4(listener, address, len, SOCK_CLOEXEC), code = errno;

	if (fd < 0 && (code == EMFILE || code == ENFILE)) {
		log_error("no-descriptors", "mail must wait for a file descriptor; raise the limit (LimitNOFILE)");
		thread_sleep(200 * MILLISECOND);
		errno = code;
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

static packet_reader *find_packet_reader(void)
{
	static packet_reader *_Atomic found;

	if (!found)
		found = (packet_reader *)dlsym(RTLD_NEXT, "mi_rd_cmd");
	return found;
}

char *shim_read_packet(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name)
{
	char *packet = find_packet_reader()(fd, timeout, command_r, len_r, name);

	/* An MTA holds back its next packet until this one is acknowledged, and many get no reply to carry that. */
	if (sessions_use_tcp())
		setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	if (packet && *command_r == SMFIC_CONNECT)
		mend_unknown_client(packet, *len_r);
	return packet;
}
