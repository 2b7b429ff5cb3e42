/* Preloaded into a program, it makes each read and each sync of a file take 8 ms. */
#include <sys/syscall.h>
#include <unistd.h>

ssize_t pread(int fd, void *data, size_t len, off_t offset) /* NOLINT(readability-inconsistent-declaration-*) */
{
	usleep(8000);
	return syscall(SYS_pread64, fd, data, len, offset);
}

int fdatasync(int fd) /* NOLINT(readability-inconsistent-declaration-*) */
{
	usleep(8000);
	return (int)syscall(SYS_fdatasync, fd);
}
