/*
 * Preloaded into a private Sendmail. It would log to the machine's syslog, and before it reads its configuration it
 * resolves the host's name, sleeping a minute if that fails. Here it logs to the file MAIL_LOG and asks no DNS.
 * It has no XCLIENT, so a client from 127.51.100.0/24 is shown to it as one from 198.51.100.0/24, which is no loopback.
 */
#include <fcntl.h>
#include <netdb.h>
#include <nss.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void syslog(int priority, const char *format, ...);
void __syslog_chk(int priority, int flag, const char *format, ...);
int res_query(void);
int res_search(void);
int res_querydomain(void);

/* Sendmail empties its environment as it starts. */
static char log_path[4096];

__attribute__((constructor)) static void isolate(void)
{
	const char *path = getenv("MAIL_LOG");

	snprintf(log_path, sizeof(log_path), "%s", path ? path : "/dev/null");
	__nss_configure_lookup("hosts", "files");
}

__attribute__((format(printf, 1, 0))) static void append(const char *format, va_list args)
{
	int fd = open(log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644);

	if (fd < 0)
		return;
	vdprintf(fd, format, args);
	dprintf(fd, "\n");
	close(fd);
}

__attribute__((format(printf, 2, 3))) void syslog(int priority, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(format, args);
	va_end(args);
}

__attribute__((format(printf, 3, 4))) void __syslog_chk(int priority, int flag, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(format, args);
	va_end(args);
}

int gethostname(char *name, size_t len)
{
	snprintf(name, len, "mx.example.org");
	return 0;
}

static int disguise(long result, struct sockaddr *address)
{
	unsigned char *bytes = (unsigned char *)address + offsetof(struct sockaddr_in, sin_addr);

	if (result >= 0 && address->sa_family == AF_INET && bytes[0] == 127 && bytes[1] == 51)
		bytes[0] = 198;
	return (int)result;
}

int accept(int fd, __SOCKADDR_ARG address, socklen_t *len) /* NOLINT(readability-inconsistent-declaration-*) */
{
	return disguise(syscall(SYS_accept4, fd, address.__sockaddr__, len, 0), address.__sockaddr__);
}

int getpeername(int fd, __SOCKADDR_ARG address, socklen_t *len) /* NOLINT(readability-inconsistent-declaration-*) */
{
	return disguise(syscall(SYS_getpeername, fd, address.__sockaddr__, len), address.__sockaddr__);
}

int res_query(void)
{
	h_errno = HOST_NOT_FOUND;
	return -1;
}

int res_search(void)
{
	return res_query();
}

int res_querydomain(void)
{
	return res_query();
}
