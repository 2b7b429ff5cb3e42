/* Stand-ins for three functions that libmilter calls. main.c gives them those functions' names. */
#pragma once

#include <sys/socket.h>
#include <sys/time.h>

/* For sigwait(), in which libmilter's signal thread would take SIGHUP for a stop. It never returns. */
_Noreturn void shim_wait_for_ever(void);

/* For accept(), on which libmilter spins while there are no descriptors. */
int shim_accept(int listener, struct sockaddr *address, socklen_t *len);

/* For mi_rd_cmd(), which reads one packet from the MTA. It falls back on libmilter's own. */
char *shim_read_packet(int fd, struct timeval *timeout, char *command_r, size_t *len_r, char *name);
