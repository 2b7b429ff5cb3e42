/* Preloaded into a program, it makes each read of a file wait for as long as the file that STALL names exists. */
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static bool is_stalled(void)
{
	const char *path = getenv("STALL");

	return path && access(path, F_OK) == 0;
}

ssize_t pread(int fd, void *data, size_t len, off_t offset) /* NOLINT(readability-inconsistent-declaration-*) */
{
	while (is_stalled())
		usleep(2000);
	return syscall(SYS_pread64, fd, data, len, offset);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-*) */
ssize_t preadv2(int fd, const struct iovec *pieces, int count, off_t offset, int flags)
{
	if (!(flags & RWF_NOWAIT) || !is_stalled())
		return pread(fd, pieces->iov_base, pieces->iov_len, offset);
	errno = EAGAIN;
	return -1;
}
