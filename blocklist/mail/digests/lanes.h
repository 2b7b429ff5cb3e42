/*
 * Digests many texts at once, one in each lane of a vector. A file that includes this first defines what rounds.h
 * needs; TARGET; SETS, the vectors that MD5 works on at once; interleave(), which transposes the words within each 16
 * bytes of four vectors; and load_block(), which gives the block at `at` of a text for each lane, with the padding's
 * first byte and zeros after its end, and reads no byte outside the texts.
 */
#pragma once

#include "blocklist/mail/digests/rounds.h"

#define LANES (sizeof(word) / sizeof(uint32_t))

/* Texts that wait for all lanes to be taken. */
struct queue {
	const char *data[SETS * LANES];
	uint32_t len[SETS * LANES];
	struct key128 *key[SETS * LANES];
	size_t count;
};

INLINE word swap_bytes(word x)
{
	return choose((word){ 0 } + 0x00ff00ff, rotate_left(x, 8), rotate_right(x, 8));
}

/* Works the block at `at` into the state of each text that reaches it. */
INLINE void compress(enum digest_kind kind, const struct queue *queue, size_t first, size_t sets, uint32_t at,
		     word states[SETS][STATE_WORDS])
{
	word words[SETS][WORDS], next[SETS][STATE_WORDS], going[SETS], len;
	size_t used = kind == DIGEST_MD5 ? 4 : STATE_WORDS;

	for (size_t set = 0; set < sets; set++, first += LANES) {
		load_block(queue->data + first, queue->len + first, at, words[set]);
		for (size_t i = 0; kind != DIGEST_MD5 && i < WORDS; i++)
			words[set][i] = swap_bytes(words[set][i]);
		memcpy(&len, queue->len + first, sizeof(len));
		going[set] = (word)(len + TRAILER > at);
		words[set][WORDS - (kind == DIGEST_MD5 ? 2 : 1)] |= len * 8 & (word)(len + TRAILER <= at + BLOCK);
	}
#pragma GCC unroll 32
	for (size_t i = 0; i < sets * STATE_WORDS; i++)
		next[i % sets][i / sets] = states[i % sets][i / sets];
	if (kind == DIGEST_MD5)
		md5_rounds(next, words, sets);
	else if (kind == DIGEST_SHA1)
		sha1_rounds(next[0], words[0]);
	else
		sha256_rounds(next[0], words[0]);
#pragma GCC unroll 32
	for (size_t i = 0; i < sets * used; i++)
		states[i % sets][i / sets] += next[i % sets][i / sets] & going[i % sets];
}

INLINE void save_keys(enum digest_kind kind, const word state[4], struct key128 *const keys_r[LANES])
{
	word rows[4];

	/* The lower half of each number comes first in memory. */
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		rows[i ^ 1] = kind == DIGEST_MD5 ? swap_bytes(state[i]) : state[i];
	interleave(rows);
#pragma GCC unroll 16
	for (size_t lane = 0; lane < LANES; lane++)
		memcpy(keys_r[lane], (const struct key128 *)&rows[lane % 4] + lane / 4, sizeof(struct key128));
}

/* The lanes from `first`. Only MD5 takes more than one set. */
INLINE void digest_sets(enum digest_kind kind, const struct queue *queue, size_t first, size_t sets)
{
	word states[SETS][STATE_WORDS];
	uint32_t longest = 0;

	for (size_t i = 0; i < sets * LANES; i++)
		longest = queue->len[first + i] > longest ? queue->len[first + i] : longest;
#pragma GCC unroll 32
	for (size_t i = 0; i < sets * STATE_WORDS; i++)
		states[i % sets][i / sets] = (word){ 0 } + initial[kind][i / sets];
	for (uint32_t at = 0; at < longest + TRAILER; at += BLOCK) {
		/* Else the compiler hoists every lane's loads out of this loop, and spills them. */
		__asm__ volatile("" ::: "memory");
		compress(kind, queue, first, sets, at, states);
	}
#pragma GCC unroll 4
	for (size_t set = 0; set < sets; set++)
		save_keys(kind, states[set], queue->key + first + set * LANES);
}

static TARGET void empty_queue(enum digest_kind kind, struct queue *queue)
{
	for (size_t i = queue->count; i % LANES; i++) {
		queue->data[i] = queue->data[0];
		queue->len[i] = queue->len[0];
		queue->key[i] = queue->key[0];
	}
	if (kind == DIGEST_MD5 && queue->count > (SETS - 1) * LANES)
		digest_sets(DIGEST_MD5, queue, 0, SETS);
	else if (kind == DIGEST_MD5 && queue->count == 1)
		*queue->key[0] = md5_one(slice_make(queue->data[0], queue->len[0]));
	else
		for (size_t first = 0; first < queue->count; first += LANES)
			digest_sets(kind, queue, first, 1);
	queue->count = 0;
}

INLINE void enqueue(enum digest_kind kind, struct queue *queue, struct slice text, struct key128 *key_r)
{
	size_t lane = queue->count++;

	queue->data[lane] = text.len ? text.data : "";
	queue->len[lane] = (uint32_t)text.len;
	queue->key[lane] = key_r;
	if (lane + 1 == SETS * LANES)
		empty_queue(kind, queue);
}

/* The few texts of more than one block go together, so that they do not slow the rest. */
INLINE void digest_in_lanes(enum digest_kind kind, const struct slice *texts, size_t count, struct key128 *keys_r)
{
	struct queue one_block, longer;

	one_block.count = longer.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (texts[i].len + TRAILER <= BLOCK)
			enqueue(kind, &one_block, texts[i], &keys_r[i]);
		else
			enqueue(kind, &longer, texts[i], &keys_r[i]);
	}
	empty_queue(kind, &one_block);
	empty_queue(kind, &longer);
}
