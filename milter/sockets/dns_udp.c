/* DNS over UDP: one thread takes a batch of queries with one system call, and sends their replies with another. */
#include <netinet/udp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "blocklist/service/service.h"
#include "milter/sockets/dns.h"

#define BATCH 64
#define WAITING_MAX 4096
#define RECEIVE_BUFFER (4 << 20)
#define GATHER_TIME 100 /* microseconds */
#define SEGMENT_SPACE CMSG_SPACE(sizeof(uint16_t))

struct datagram {
	union dns_peer peer; /* first, so that a message's address leads back here */
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo)) + SEGMENT_SPACE];
	size_t control_len, len;
	char query[DNS_UDP_MAX];
};

struct dns_udp {
	int fd, wake_fd;
	struct pool *pool;
	struct service *service;
	pthread_t thread;
	atomic_bool stopping;
	struct datagram datagrams[BATCH];
	struct iovec rooms[BATCH];
	struct mmsghdr received[BATCH];
	struct buf replies[BATCH];
};

struct waiting_query {
	struct pool_job job;
	int fd;
	struct service *service;
	struct datagram datagram;
};

static struct msghdr header_for(struct datagram *datagram, struct iovec *piece, size_t control_len)
{
	return (struct msghdr){ .msg_name = datagram,
				.msg_namelen = sizeof(datagram->peer),
				.msg_iov = piece,
				.msg_iovlen = 1,
				.msg_control = datagram->control,
				.msg_controllen = control_len };
}

/* On a host with several addresses, the reply must come from the one that was asked, by whichever interface. */
static struct msghdr reply_header(struct datagram *datagram, const struct buf *reply, struct iovec *piece_r)
{
	struct cmsghdr *control = (void *)datagram->control;
	struct in_pktinfo *info = (void *)CMSG_DATA(control);

	if (datagram->control_len && control->cmsg_level == IPPROTO_IP)
		*info = (struct in_pktinfo){ .ipi_spec_dst = info->ipi_addr };
	else if (datagram->control_len)
		((struct in6_pktinfo *)info)->ipi6_ifindex = 0;
	*piece_r = (struct iovec){ reply->data, reply->len };
	return header_for(datagram, piece_r, datagram->control_len);
}

static bool answer(struct dns_responder *responder, enum dns_patience patience, const struct datagram *datagram,
		   struct buf *reply)
{
	return dns_answer(responder, patience, slice_make(datagram->query, datagram->len), &datagram->peer, reply);
}

static void answer_waiting(void *argument)
{
	struct waiting_query *waiting = argument;
	struct service *service = waiting->service;
	AUTO(dns_responder_free) struct dns_responder responder = { service };
	AUTO(buf_free) struct buf reply = { 0 };
	struct iovec piece;

	answer(&responder, store_is_interrupted(db_store(service->db)) ? DNS_GIVE_UP : DNS_WAIT, &waiting->datagram,
	       &reply);

	struct msghdr header = reply_header(&waiting->datagram, &reply, &piece);

	service->dns->waiting--;
	if (reply.len)
		sendmsg(waiting->fd, &header, MSG_DONTWAIT);
	free(waiting);
}

/* False if too many wait already. */
static bool hand_to_pool(const struct dns_udp *udp, const struct datagram *datagram)
{
	struct waiting_query *waiting = udp->service->dns->waiting < WAITING_MAX ? malloc(sizeof(*waiting)) : NULL;

	if (!waiting)
		return false;
	*waiting = (struct waiting_query){ { answer_waiting, waiting }, udp->fd, udp->service, *datagram };
	udp->service->dns->waiting++;
	pool_submit(udp->pool, &waiting->job);
	return true;
}

static void prepare_to_receive(struct dns_udp *udp, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		udp->rooms[i] = (struct iovec){ udp->datagrams[i].query, DNS_UDP_MAX };
		udp->received[i].msg_hdr =
			header_for(&udp->datagrams[i], &udp->rooms[i], CMSG_SPACE(sizeof(struct in6_pktinfo)));
	}
}

/*
 * Replies to one client can pass through the kernel as one message, which is cut into datagrams late. All but the last
 * must be of one size. The pieces of both messages must lie side by side.
 */
static bool join(struct msghdr *first, const struct msghdr *next)
{
	const struct datagram *ours = first->msg_name, *theirs = next->msg_name;
	size_t size = first->msg_iov->iov_len;

	if (memcmp(&ours->peer.v6, &theirs->peer.v6, sizeof(ours->peer.v6)) != 0 ||
	    memcmp(ours->control, theirs->control, ours->control_len) != 0 || next->msg_iov[-1].iov_len != size ||
	    next->msg_iov->iov_len > size)
		return false;

	struct cmsghdr *control = (void *)((char *)first->msg_control + ours->control_len);

	*control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(sizeof(uint16_t)),
				     .cmsg_level = SOL_UDP,
				     .cmsg_type = UDP_SEGMENT };
	memcpy(CMSG_DATA(control), &(uint16_t){ (uint16_t)size }, sizeof(uint16_t));
	first->msg_controllen = ours->control_len + SEGMENT_SPACE;
	first->msg_iovlen++;
	return true;
}

/* Not every route takes joined replies. One that cannot be sent alone either is lost, and its client asks again. */
static void send_replies(int fd, struct mmsghdr *messages, size_t count)
{
	for (size_t done = 0; done < count;) {
		int sent = sendmmsg(fd, messages + done, (unsigned)(count - done), MSG_DONTWAIT);
		struct msghdr alone = messages[done].msg_hdr;
		size_t pieces = sent <= 0 && alone.msg_iovlen > 1 ? alone.msg_iovlen : 0;

		alone.msg_controllen -= SEGMENT_SPACE;
		for (alone.msg_iovlen = 1; pieces--; alone.msg_iov++)
			sendmsg(fd, &alone, MSG_DONTWAIT);
		done += sent > 0 ? (size_t)sent : 1;
	}
}

static void answer_batch(struct dns_udp *udp, struct dns_responder *responder, size_t count)
{
	struct mmsghdr messages[BATCH];
	struct iovec pieces[BATCH], *piece = pieces;
	size_t ready = 0;

	for (size_t i = 0; i < count; i++) {
		struct datagram *datagram = &udp->datagrams[i];
		struct buf *reply = &udp->replies[i];

		datagram->control_len = udp->received[i].msg_hdr.msg_controllen;
		datagram->len = udp->received[i].msg_len;
		if (!answer(responder, DNS_HURRY, datagram, reply)) {
			if (hand_to_pool(udp, datagram))
				continue;
			answer(responder, DNS_GIVE_UP, datagram, reply);
		}
		if (!reply->len)
			continue;
		messages[ready].msg_hdr = reply_header(datagram, reply, piece++);
		ready += !ready || !join(&messages[ready - 1].msg_hdr, &messages[ready].msg_hdr);
	}
	view_release(&responder->view);
	send_replies(udp->fd, messages, ready);
	prepare_to_receive(udp, count);
}

static void *serve(void *argument)
{
	struct dns_udp *udp = argument;
	AUTO(dns_responder_free) struct dns_responder responder = { udp->service };
	struct pollfd watched[] = { { udp->fd, POLLIN }, { udp->wake_fd, POLLIN } };

	prepare_to_receive(udp, BATCH);
	while (!udp->stopping) {
		int count = recvmmsg(udp->fd, udp->received, BATCH, MSG_DONTWAIT, NULL);

		if (count > 0)
			answer_batch(udp, &responder, (size_t)count);
		/* Waking up costs more than an answer, so while queries come thick, the next ones are left to gather.
		 */
		if (count > 1 && count < BATCH)
			thread_sleep(GATHER_TIME);
		else if (count < BATCH)
			poll(watched, COUNT_OF(watched), -1);
	}
	return NULL;
}

/* A socket that listens on every address must be told which of them each query came to. */
static int set_options(int fd)
{
	const int on = 1, room = RECEIVE_BUFFER;
	union dns_peer own = { 0 };

	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room)) < 0 ||
	    getsockname(fd, &own.any, &(socklen_t){ sizeof(own) }) < 0)
		return -1;
	if (own.any.sa_family == AF_INET)
		return own.v4.sin_addr.s_addr ? 0 : setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &on, sizeof(on));
	return setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof(on));
}

int dns_udp_start(int fd, struct pool *pool, struct service *service, struct dns_udp **udp_r, struct error *err)
{
	struct dns_udp *udp = malloc(sizeof(*udp));

	if (!udp)
		return error_no_memory(err);
	*udp = (struct dns_udp){ fd, eventfd(0, EFD_CLOEXEC), pool, service };
	if (udp->wake_fd < 0 || set_options(fd) < 0) {
		error_fill_sys(err, errno, "cannot serve DNS");
	} else if (thread_start(&udp->thread, "dns", serve, udp, err) == 0) {
		*udp_r = udp;
		return 0;
	}
	close(udp->wake_fd);
	free(udp);
	return -1;
}

void dns_udp_stop(struct dns_udp **udp)
{
	if (!*udp)
		return;
	(*udp)->stopping = true;
	eventfd_write((*udp)->wake_fd, 1);
	pthread_join((*udp)->thread, NULL);
	close((*udp)->wake_fd);
	for (size_t i = 0; i < BATCH; i++)
		buf_free(&(*udp)->replies[i]);
	free(*udp);
	*udp = NULL;
}
