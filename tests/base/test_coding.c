#include "base/coding.h"
#include "tests/support/unit.h"

static void test_values_read_back_and_any_cut_is_noticed(void **state)
{
	struct buf out = { 0 };

	for (unsigned shift = 0; shift < 64; shift++) {
		uint64_t value = UINT64_MAX >> shift;

		buf_clear(&out);
		encode_varint(&out, value);
		encode_slice(&out, slice_of("text"));
		encode_le64(&out, value);
		for (size_t len = 0; len <= out.len; len++) {
			struct decoder in = { slice_make(out.data, len) };
			uint64_t first = decode_varint(&in);
			struct slice text = decode_slice(&in);
			uint64_t last = decode_le64(&in);

			assert_int_equal(in.failed, len < out.len);
			assert_true(in.failed || (first == value && last == value && slice_is_word(text, "text")));
		}
	}
	buf_free(&out);
}

static void test_byte_order(void **state)
{
	struct buf out = { 0 };

	encode_le32(&out, 0x61626364);
	encode_be32(&out, 0x61626364);
	assert_slice(buf_slice(&out), "dcbaabcd");
	buf_free(&out);
}

static void test_a_varint_past_64_bits_fails(void **state)
{
	struct decoder in = { slice_of("\xff\xff\xff\xff\xff\xff\xff\xff\xff\x02") };

	decode_varint(&in);
	assert_true(in.failed);
}

static void test_a_failed_buffer_stays_failed(void **state)
{
	struct buf out = { 0 };
	struct error err;

	buf_printf(&out, "%500s", "long");
	assert_null(buf_reserve(&out, SIZE_MAX - 1));
	buf_append_char(&out, 'x');
	assert_int_equal(out.len, 500);
	assert_fails_with(buf_check(&out, &err), "out of memory");
	buf_free(&out);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_values_read_back_and_any_cut_is_noticed),
		cmocka_unit_test(test_byte_order),
		cmocka_unit_test(test_a_varint_past_64_bits_fails),
		cmocka_unit_test(test_a_failed_buffer_stays_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
