#include "tools/input/unpack/input.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/fast_xxhash.h"
#include "base/io.h"
#include "base/units.h"
#include "tools/input/stream/stage.h"

#define NESTING_MAX 3
/* Real lists shrink to a tenth or a hundredth. */
#define EXPANSION_MAX 500
#define EXPANSION_FREE (64 * MIB)

#define TAR_MAGIC_AT 257

struct input {
	struct stage descriptor, *top;
	int fd;
	bool is_spreadsheet;
	char *name;
	_Atomic uint64_t position;
	uint64_t returned;
	XXH3_state_t *checksum;
};

#define MAGIC(bytes) \
	{ \
		bytes, sizeof(bytes) - 1 \
	}

static const struct signature {
	struct slice magic; /* ? stands for any byte */
	enum packing packing;
	const char *unsupported;
} signatures[] = {
	{ MAGIC("\x1f\x8b"), PACKING_GZIP },
	{ MAGIC("BZh?1AY&SY"), PACKING_BZIP2 },
	{ MAGIC("BZh?\x17rE8P\x90"), PACKING_BZIP2 },
	{ MAGIC("\3757zXZ\0"), PACKING_XZ },
	{ MAGIC("\x28\xb5\x2f\xfd"), PACKING_ZSTD },
	{ MAGIC("P*M\x18"), PACKING_ZSTD },
	{ MAGIC("PK\3\4"), PACKING_ZIP },
	{ MAGIC("PK\5\6"), PACKING_ZIP },
	{ MAGIC("7z\xbc\xaf"), .unsupported = "7-Zip" },
	{ MAGIC("Rar!\x1a"), .unsupported = "RAR" },
	{ MAGIC("\x04\x22\x4d\x18"), .unsupported = "LZ4" },
	{ MAGIC("\x1f\x9d"), .unsupported = "compress" },
};

/* Excel's older files have this, and so have those of today that have a password. */
static const struct slice compound_file = MAGIC("\xd0\xcf\x11\xe0\xa1\xb1");

static const struct signature tar_signature = { MAGIC("ustar"), PACKING_TAR };

static ssize_t descriptor_read(struct stage *stage, void *data, size_t len, struct error *err)
{
	struct input *input = (struct input *)stage;
	ssize_t got = io_read(input->fd, data, len, err);

	atomic_fetch_add_explicit(&input->position, got > 0 ? got : 0, memory_order_relaxed);
	return got;
}

/* Waits only while the bytes so far fit the magic, so that the first line from a slow pipe is not held back. */
static int has_magic(struct stage *stage, size_t offset, struct slice magic, struct error *err)
{
	for (size_t i = 0; i < magic.len; i++) {
		while (offset + i >= stage->head_len) {
			int more = stage_peek(stage, err);

			if (more <= 0)
				return more;
		}
		if (magic.data[i] != '?' && magic.data[i] != stage->head[offset + i])
			return 0;
	}
	return 1;
}

/* Returns 1 if the stage's content is packed. */
static int recognise(struct stage *stage, const struct signature **signature_r, struct error *err)
{
	for (size_t i = 0; i < COUNT_OF(signatures); i++) {
		int found = has_magic(stage, 0, signatures[i].magic, err);

		*signature_r = &signatures[i];
		if (found)
			return found;
	}
	/* A tar archive starts with a name, padded with NULs. */
	*signature_r = &tar_signature;
	if (!memchr(stage->head, '\0', stage->head_len))
		return 0;
	return has_magic(stage, TAR_MAGIC_AT, tar_signature.magic, err);
}

static int stack_stages(struct input *input, const struct sheet_choice *choice, struct error *err)
{
	for (unsigned depth = 0;; depth++) {
		const struct signature *signature;
		int packed = recognise(input->top, &signature, err);

		if (!packed && (packed = has_magic(input->top, 0, compound_file, err)) > 0)
			return error_set(err, "this is an .xls file, or an office document with a password; "
					      "save it as .xlsx or CSV, with none");
		if (packed <= 0)
			return packed;
		if (signature->unsupported)
			return error_set(err, "this is packed with %s; unpack it, or use gzip, zip, xz, bzip2 or zstd",
					 signature->unsupported);
		if (depth == NESTING_MAX)
			return error_set(err, "archives are nested more than %d deep, the limit; unpack it first",
					 NESTING_MAX);
		int is_office = signature->packing == PACKING_ZIP ? zip_is_office_document(input->top, err) : 0;

		input->is_spreadsheet = is_office > 0;
		if (is_office)
			return is_office < 0 ? -1 : xlsx_open(input->top, choice, &input->top, err);
		bool is_archive = signature->packing == PACKING_ZIP || signature->packing == PACKING_TAR;

		if ((is_archive ? member_open : codec_open)(input->top, signature->packing, &input->top, err) < 0)
			return -1;
	}
}

int input_open(int fd, const char *name, struct input **input_r, struct error *err)
{
	return input_open_sheet(fd, name, &(struct sheet_choice){ 0 }, input_r, err);
}

int input_open_sheet(int fd, const char *name, const struct sheet_choice *choice, struct input **input_r,
		     struct error *err)
{
	struct input *input = calloc(1, sizeof(*input));

	if (!input) {
		close(fd);
		return error_no_memory(err);
	}
	input->descriptor.read = descriptor_read;
	input->top = &input->descriptor;
	input->fd = fd;
	input->name = strdup(name);
	input->checksum = XXH3_createState();
	if ((input->name && input->checksum ? stack_stages(input, choice, err) : error_no_memory(err)) < 0) {
		input_close(&input);
		return error_wrap(err, "%s", name);
	}
	XXH3_64bits_reset(input->checksum);
	*input_r = input;
	return 0;
}

void input_close(struct input **input)
{
	if (!*input)
		return;
	for (struct stage *stage = (*input)->top, *below; (below = stage->below); stage = below)
		stage->destroy(stage);
	close((*input)->fd);
	XXH3_freeState((*input)->checksum);
	free((*input)->name);
	free(*input);
	*input = NULL;
}

ssize_t input_read(void *opened, void *data, size_t len, struct error *err)
{
	struct input *input = opened;
	ssize_t got = stage_read(input->top, data, len, err);

	if (got < 0)
		return error_wrap(err, "%s", input->name);
	input->returned += got;
	if (input->returned > EXPANSION_FREE + EXPANSION_MAX * input_position(input))
		return error_set(
			err, "%s: it expands to over %d times its size, the limit; if that is right, unpack it first",
			input->name, EXPANSION_MAX);
	XXH3_64bits_update(input->checksum, data, got);
	return got;
}

bool input_is_spreadsheet(const struct input *input)
{
	return input->is_spreadsheet;
}

bool input_is_packed(const struct input *input)
{
	return input->top != &input->descriptor;
}

uint64_t input_position(const struct input *input)
{
	return atomic_load_explicit(&input->position, memory_order_relaxed);
}

uint64_t input_checksum(const struct input *input)
{
	return XXH3_64bits_digest(input->checksum);
}
