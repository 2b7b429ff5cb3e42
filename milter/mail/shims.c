#include "milter/mail/shims.h"

#include <dlfcn.h>
#include <libmilter/mfapi.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/coding.h"
#include "base/log.h"
#include "base/thread.h"
#include "base/units.h"
#include "milter/mail/session.h"

#define HEAD_SIZE (MILTER_LEN_BYTES + 1) /* the length and the command */
#define SHORT_PACKET_MAX 1024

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

/*
 * Nearly every packet is short and has arrived whole, and is read here with half of libmilter's system calls. As there,
 * the content ends in an extra NUL, and is NULL if it is empty. False if the packet is left for libmilter.
 */
static bool read_short_packet(int fd, char *command_r, char **content_r, size_t *len_r)
{
	char bytes[SHORT_PACKET_MAX];
	ssize_t arrived = recv(fd, bytes, sizeof(bytes), MSG_PEEK | MSG_DONTWAIT);
	size_t len = arrived >= HEAD_SIZE ? (size_t)load_be32(bytes) - 1 : SIZE_MAX;

	if (arrived < HEAD_SIZE || len > (size_t)arrived - HEAD_SIZE)
		return false;
	if (len && !(*content_r = calloc(1, len + 1)))
		return false;
	if (len)
		memcpy(*content_r, bytes + HEAD_SIZE, len);
	*command_r = bytes[HEAD_SIZE - 1];
	*len_r = len;
	/* These bytes are known to be there. If the connection has just failed, the next read says so. */
	recv(fd, bytes, HEAD_SIZE + len, MSG_WAITALL);
	return true;
}

char *shim_read_packet(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name)
{
	char *packet = NULL;

	if (!read_short_packet(fd, command_r, &packet, len_r))
		packet = find_packet_reader()(fd, timeout, command_r, len_r, name);

	/* An MTA holds back its next packet until this one is acknowledged, and many get no reply to carry that. */
	if (sessions_use_tcp())
		setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
	if (packet && *command_r == SMFIC_CONNECT)
		mend_unknown_client(packet, *len_r);
	return packet;
}
