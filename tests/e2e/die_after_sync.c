/* Preloaded into a program. Each sync takes a byte off the file that FUSE names, and the one that empties it kills. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int burn(long result)
{
	const char *fuse = getenv("FUSE");
	struct stat status;

	if (fuse && stat(fuse, &status) == 0 && truncate(fuse, status.st_size - 1) == 0 && status.st_size == 1)
		raise(SIGKILL);
	return (int)result;
}

int fdatasync(int fd) /* NOLINT(readability-inconsistent-declaration-*) */
{
	return burn(syscall(SYS_fdatasync, fd));
}

int fsync(int fd) /* NOLINT(readability-inconsistent-declaration-*) */
{
	return burn(syscall(SYS_fsync, fd));
}
