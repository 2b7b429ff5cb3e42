/*
 * bench_addresses FIRST COUNT [AMONG]
 * Prints the addresses numbered from FIRST on, or COUNT picked at random among AMONG of them. Each number has its own
 * address, and they come in no order. It has to cost far less than the load that it feeds.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "bench/common/measure.h"

#define NUMBER_BITS 40
#define PIECE_BITS 10
#define PIECES (1 << PIECE_BITS)
#define PIECE_BYTES 24
#define OUTPUT_BYTES (128 * KIB)

struct piece {
	char text[PIECE_BYTES];
	size_t len;
};

struct generator {
	struct piece names[PIECES], domains[PIECES];
	char pairs[PIECES][2];
	char output[OUTPUT_BYTES + 4 * PIECE_BYTES];
};

static void fill_tables(struct generator *generator)
{
	static const char *const names[] = { "ann", "bob", "Carla", "info.", "j", "mail", "offers_", "sales-" };
	static const char *const sites[] = { "mx", "shop", "news", "post-" };
	static const char digits[] = "abcdefghijklmnopqrstuvwxyz012345";

	for (unsigned i = 0; i < PIECES; i++) {
		struct piece *name = &generator->names[i], *domain = &generator->domains[i];

		name->len = snprintf(name->text, PIECE_BYTES, "%s", names[i % COUNT_OF(names)]);
		domain->len = snprintf(domain->text, PIECE_BYTES, "@%s%u.example\n", sites[i % COUNT_OF(sites)], i);
		generator->pairs[i][0] = digits[i / 32];
		generator->pairs[i][1] = digits[i % 32];
	}
}

static char *put_piece(char *at, const struct piece *piece)
{
	memcpy(at, piece->text, PIECE_BYTES);
	return at + piece->len;
}

/* An odd factor shuffles the numbers below 2^40, and the address spells the result in full. */
static char *put_address(const struct generator *generator, char *at, uint64_t number)
{
	uint64_t mixed = number * UINT64_C(0x9e3779b97f4a7c15);

	at = put_piece(at, &generator->names[(mixed >> NUMBER_BITS) % PIECES]);
	for (int shift = NUMBER_BITS - PIECE_BITS; shift >= 0; shift -= PIECE_BITS, at += 2)
		memcpy(at, generator->pairs[(mixed >> shift) % PIECES], 2);
	return put_piece(at, &generator->domains[mixed >> (64 - PIECE_BITS)]);
}

static bool print_addresses(struct generator *generator, uint64_t first, uint64_t count, uint64_t among)
{
	char *at = generator->output;

	for (uint64_t i = 0; i < count; i++) {
		at = put_address(generator, at, first + (among ? measure_key(i).high % among : i));
		size_t len = at - generator->output;

		if (len >= OUTPUT_BYTES || i + 1 == count) {
			if (fwrite(generator->output, 1, len, stdout) != len)
				return false;
			at = generator->output;
		}
	}
	return true;
}

int main(int argc, char **argv)
{
	uint64_t numbers[3] = { 0 };
	struct error err;

	if (argc < 3 || argc > 4) {
		fputs("usage: bench_addresses FIRST COUNT [AMONG]\n", stderr);
		return 2;
	}
	for (int i = 1; i < argc; i++)
		measure_check(parse_count(argv[i], &numbers[i - 1], &err), &err);
	struct generator *generator = calloc(1, sizeof(*generator));
	if (!generator)
		return 2;
	fill_tables(generator);
	setvbuf(stdout, NULL, _IONBF, 0);
	bool printed = print_addresses(generator, numbers[0], numbers[1], numbers[2]);
	free(generator);
	return printed ? 0 : 2;
}
