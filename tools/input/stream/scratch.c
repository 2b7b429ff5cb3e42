#include "tools/input/stream/scratch.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/env.h"
#include "base/io.h"

int scratch_file_open(struct error *err)
{
	char path[PATH_MAX];

	if (path_format(path, err, "%s/bloomgate-XXXXXX", io_scratch_folder()) < 0)
		return -1;
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return error_sys(err, errno, "cannot keep a copy in %s (set TMPDIR to another folder)",
				 io_scratch_folder());
	unlink(path);
	return fd;
}
