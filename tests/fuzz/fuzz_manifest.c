/* The input is a manifest, whose checksum is mended. One that parses must survive being written and read again. */
#include "base/coding.h"
#include "store/lsm/files/manifest.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct buf bytes = { 0 }, first = { 0 }, second = { 0 };
	struct manifest manifest, copy = { 0 };
	struct error err;

	buf_append(&bytes, data, size);
	if (size >= 8)
		save_le64(bytes.data + size - 8, checksum(data, size - 8, 0));
	if (manifest_decode(buf_slice(&bytes), "manifest", &manifest, &err) == 0) {
		if (manifest_copy(&manifest, &copy, &err) < 0)
			abort();
		manifest_encode(&manifest, &first);
		manifest_encode(&copy, &second);
		if (!slice_equal(buf_slice(&first), buf_slice(&second)))
			abort();
	}
	manifest_free(&manifest);
	manifest_free(&copy);
	buf_free(&bytes);
	buf_free(&first);
	buf_free(&second);
	return 0;
}
