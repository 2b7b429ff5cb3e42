/*
 * What each digest does with one block. A file that includes this first defines `word`, as a uint32_t or a vector with
 * one for each text; REGISTER, the asm constraint that holds one; and INLINE, with the target to compile for.
 */
#pragma once

#include "blocklist/mail/digests/digests.h"

#define BLOCK 64
#define WORDS 16
#define STATE_WORDS 8
/* The padding takes a byte, and the length eight. */
#define TRAILER 9

static const uint32_t initial[][STATE_WORDS] = {
	[DIGEST_MD5] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476 },
	[DIGEST_SHA1] = { 0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0 },
	[DIGEST_SHA256] = { 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab,
			    0x5be0cd19 },
};

/* The whole part of 2^32 |sin(step + 1)|. */
static const uint32_t sines[64] = {
	0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
	0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
	0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
	0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
	0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
	0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
	0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
	0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391,
};

/* The first 32 bits of the fraction of each prime's cube root. */
static const uint32_t cube_roots[64] = {
	0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
	0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
	0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
	0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
	0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
	0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
	0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
	0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

INLINE word rotate_left(word x, unsigned bits)
{
	return x << bits | x >> (32 - bits);
}

INLINE word rotate_right(word x, unsigned bits)
{
	return rotate_left(x, 32 - bits);
}

INLINE word choose(word by, word one, word zero)
{
	return zero ^ (by & (one ^ zero));
}

INLINE word majority(word a, word b, word c)
{
	return choose(a ^ b, c, b);
}

/* A vector of constants is cheaper loaded than built, which the compiler does if it knows them. */
INLINE const uint32_t *hidden(const uint32_t *table)
{
	if (sizeof(word) > sizeof(*table))
		__asm__ volatile("" : "+r"(table));
	return table;
}

/* `b` is the last to be known, so all that can be is summed first, and the empty asm keeps that order. */
INLINE void md5_step(word state[4], const word words[WORDS], uint32_t sine, unsigned step)
{
	static const uint8_t first[4] = { 0, 1, 5, 0 }, stride[4] = { 1, 5, 3, 7 };
	static const uint8_t bits[4][4] = { { 7, 12, 17, 22 }, { 5, 9, 14, 20 }, { 4, 11, 16, 23 }, { 6, 10, 15, 21 } };
	unsigned round = step / 16;
	word b = state[(65 - step) % 4], c = state[(66 - step) % 4], d = state[(67 - step) % 4];
	word a = state[(64 - step) % 4] + (words[(first[round] + stride[round] * step) % WORDS] + sine);

	if (round == 1)
		a += c & ~d;
	__asm__("" : "+" REGISTER(a));
	a += round == 0 ? choose(b, c, d) : round == 1 ? b & d : round == 2 ? b ^ (c ^ d) : c ^ (b | ~d);
	state[(64 - step) % 4] = b + rotate_left(a, bits[round][step % 4]);
}

/* Each step waits for the one before, so several sets of texts are interleaved to keep the processor busy. */
INLINE void md5_rounds(word states[][STATE_WORDS], word words[][WORDS], size_t sets)
{
	const uint32_t *table = hidden(sines);

#pragma GCC unroll 64
	for (unsigned step = 0; step < 64; step++)
#pragma GCC unroll 4
		for (size_t set = 0; set < sets; set++)
			md5_step(states[set], words[set], table[step], step);
}

INLINE void sha1_rounds(word state[5], word words[WORDS])
{
	static const uint32_t square_roots[4] = { 0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6 };

#pragma GCC unroll 80
	for (unsigned step = 0; step < 80; step++) {
		word *next = &words[step % WORDS], *b = &state[(81 - step) % 5], *e = &state[(84 - step) % 5];
		word a = state[(80 - step) % 5], c = state[(82 - step) % 5], d = state[(83 - step) % 5];

		if (step >= WORDS)
			*next = rotate_left(*next ^ words[(step - 14) % WORDS] ^ words[(step - 8) % WORDS] ^
						    words[(step - 3) % WORDS],
					    1);
		*e += *next + square_roots[step / 20];
		*e += step < 20 ? choose(*b, c, d) : step / 20 == 2 ? majority(*b, c, d) : *b ^ c ^ d;
		*e += rotate_left(a, 5);
		*b = rotate_left(*b, 30);
	}
}

INLINE void sha256_rounds(word state[8], word words[WORDS])
{
	const uint32_t *table = hidden(cube_roots);

#pragma GCC unroll 64
	for (unsigned step = 0; step < 64; step++) {
		word *next = &words[step % WORDS], far = words[(step + 1) % WORDS], near = words[(step + 14) % WORDS];
		word a = state[(64 - step) % 8], e = state[(68 - step) % 8], *h = &state[(71 - step) % 8];

		if (step >= WORDS)
			*next += (rotate_right(far, 7) ^ rotate_right(far, 18) ^ far >> 3) + words[(step - 7) % WORDS] +
				 (rotate_right(near, 17) ^ rotate_right(near, 19) ^ near >> 10);
		*h += *next + table[step] + choose(e, state[(69 - step) % 8], state[(70 - step) % 8]) +
		      (rotate_right(e, 6) ^ rotate_right(e, 11) ^ rotate_right(e, 25));
		state[(67 - step) % 8] += *h;
		*h += (rotate_right(a, 2) ^ rotate_right(a, 13) ^ rotate_right(a, 22)) +
		      majority(a, state[(65 - step) % 8], state[(66 - step) % 8]);
	}
}
