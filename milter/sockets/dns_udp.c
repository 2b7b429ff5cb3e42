/* DNS over UDP: one thread takes a batch of queries with one system call, and sends their replies with another. */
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

struct datagram {
	union dns_peer peer;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(struct in6_pktinfo))];
	size_t control_len;
	struct iovec bytes;
	char query[DNS_UDP_MAX];
};

struct dns_udp {
	int fd, wake_fd;
	struct pool *pool;
	struct service *service;
	pthread_t thread;
	atomic_bool stopping;
	struct datagram datagrams[BATCH];
	struct buf replies[BATCH];
	struct mmsghdr received[BATCH], sent[BATCH];
};

struct waiting_query {
	struct pool_job job;
	int fd;
	struct service *service;
	size_t len;
	struct datagram datagram;
};

static struct msghdr header_for(struct datagram *datagram, void *data, size_t len)
{
	datagram->bytes = (struct iovec){ data, len };
	return (struct msghdr){ .msg_name = &datagram->peer,
				.msg_namelen = sizeof(datagram->peer),
				.msg_iov = &datagram->bytes,
				.msg_iovlen = 1,
				.msg_control = datagram->control,
				.msg_controllen = datagram->control_len };
}

/* On a host with several addresses, the reply must come from the one that was asked, by whichever interface. */
static struct msghdr reply_header(struct datagram *datagram, const struct buf *reply)
{
	struct msghdr header = header_for(datagram, reply->data, reply->len);
	struct cmsghdr *control = CMSG_FIRSTHDR(&header);

	if (control && control->cmsg_level == IPPROTO_IP) {
		struct in_pktinfo *info = (void *)CMSG_DATA(control);

		*info = (struct in_pktinfo){ .ipi_spec_dst = info->ipi_addr };
	} else if (control) {
		((struct in6_pktinfo *)CMSG_DATA(control))->ipi6_ifindex = 0;
	}
	return header;
}

static void answer_waiting(void *argument)
{
	struct waiting_query *waiting = argument;
	struct service *service = waiting->service;
	AUTO(dns_responder_free) struct dns_responder responder = { service };
	AUTO(buf_free) struct buf reply = { 0 };

	dns_answer(&responder, store_is_interrupted(db_store(service->db)) ? DNS_GIVE_UP : DNS_WAIT,
		   slice_make(waiting->datagram.query, waiting->len), &waiting->datagram.peer, &reply);

	struct msghdr header = reply_header(&waiting->datagram, &reply);

	service->dns->waiting--;
	if (reply.len)
		sendmsg(waiting->fd, &header, MSG_DONTWAIT);
	free(waiting);
}

/* False if too many wait already. */
static bool hand_to_pool(const struct dns_udp *udp, const struct datagram *datagram, size_t len)
{
	struct waiting_query *waiting = udp->service->dns->waiting < WAITING_MAX ? malloc(sizeof(*waiting)) : NULL;

	if (!waiting)
		return false;
	*waiting = (struct waiting_query){ { answer_waiting, waiting }, udp->fd, udp->service, len, *datagram };
	udp->service->dns->waiting++;
	pool_submit(udp->pool, &waiting->job);
	return true;
}

static void prepare_to_receive(struct dns_udp *udp, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct datagram *datagram = &udp->datagrams[i];

		datagram->control_len = sizeof(datagram->control);
		udp->received[i].msg_hdr = header_for(datagram, datagram->query, sizeof(datagram->query));
	}
}

static void answer_batch(struct dns_udp *udp, struct dns_responder *responder, size_t count)
{
	unsigned ready = 0;

	for (size_t i = 0; i < count; i++) {
		struct datagram *datagram = &udp->datagrams[i];
		struct slice packet = slice_make(datagram->query, udp->received[i].msg_len);
		struct buf *reply = &udp->replies[i];

		datagram->control_len = udp->received[i].msg_hdr.msg_controllen;
		if (!dns_answer(responder, DNS_HURRY, packet, &datagram->peer, reply)) {
			if (hand_to_pool(udp, datagram, packet.len))
				continue;
			dns_answer(responder, DNS_GIVE_UP, packet, &datagram->peer, reply);
		}
		if (reply->len)
			udp->sent[ready++].msg_hdr = reply_header(datagram, reply);
	}
	view_release(&responder->view);
	/* A reply that cannot be sent is passed over, and its client asks again. */
	for (unsigned done = 0; done < ready;) {
		int sent = sendmmsg(udp->fd, udp->sent + done, ready - done, MSG_DONTWAIT);

		done += sent > 0 ? (unsigned)sent : 1;
	}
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

int dns_udp_start(int fd, struct pool *pool, struct service *service, struct dns_udp **udp_r, struct error *err)
{
	struct dns_udp *udp = malloc(sizeof(*udp));
	const int on = 1, room = RECEIVE_BUFFER;

	if (!udp)
		return error_no_memory(err);
	*udp = (struct dns_udp){ fd, eventfd(0, EFD_CLOEXEC), pool, service };
	setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &room, sizeof(room));
	if (udp->wake_fd < 0 || (setsockopt(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, &on, sizeof(on)) < 0 &&
				 setsockopt(fd, IPPROTO_IP, IP_PKTINFO, &on, sizeof(on)) < 0)) {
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
