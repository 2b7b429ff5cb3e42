/* One text at a time, on any processor. */
#include <stdint.h>

typedef uint32_t word;
#define REGISTER "r"
#define INLINE static inline __attribute__((always_inline, unused))

#include "blocklist/mail/digests/rounds.h"

static void compress_one(word state[4], const char *block)
{
	word words[WORDS], next[STATE_WORDS] = { state[0], state[1], state[2], state[3] };

	for (size_t i = 0; i < WORDS; i++)
		words[i] = load_le32(block + 4 * i);
	md5_rounds(&next, &words, 1);
	for (size_t i = 0; i < 4; i++)
		state[i] += next[i];
}

struct key128 md5_one(struct slice text)
{
	word state[4];
	size_t rest = text.len % BLOCK, whole = text.len - rest, padded = rest + TRAILER > BLOCK ? 2 * BLOCK : BLOCK;
	char last[2 * BLOCK] = { 0 }, digest[sizeof(state)];

	memcpy(state, initial[DIGEST_MD5], sizeof(state));
	for (size_t at = 0; at < whole; at += BLOCK)
		compress_one(state, text.data + at);
	if (rest)
		memcpy(last, text.data + whole, rest);
	last[rest] = (char)0x80;
	save_le64(last + padded - 8, (uint64_t)text.len * 8);
	for (size_t at = 0; at < padded; at += BLOCK)
		compress_one(state, last + at);
	for (size_t i = 0; i < 4; i++)
		save_le32(digest + 4 * i, state[i]);
	return key128_load(digest);
}
