#include "store/lsm/maintenance/plan.h"

/* Four tables of about one size are merged, even if the first is a little larger than the others. */
#define GROWTH 3.5

static uint64_t weight_of(const struct table_info *table, struct plan_limits limits)
{
	return table->bytes > limits.smallest ? table->bytes : limits.smallest;
}

struct compaction_plan plan_merge(const struct table_info *tables, size_t count, size_t from, struct plan_limits limits)
{
	for (size_t first = from; first < count; first++) {
		struct compaction_plan plan = { .first = first };
		uint64_t weight = 0;

		for (size_t i = first; i < count && plan.bytes + tables[i].bytes <= limits.largest; i++) {
			plan.count++;
			plan.bytes += tables[i].bytes;
			weight += weight_of(&tables[i], limits);
		}
		if (plan.count > 1 && (double)weight >= GROWTH * (double)weight_of(&tables[first], limits))
			return plan;
	}
	return (struct compaction_plan){ 0 };
}

/* Only the oldest tables can go unread: an expired cell in a later one may hide a live cell beneath it. */
static struct compaction_plan plan_oldest(const struct table_info *tables, size_t count, size_t at_least,
					  uint64_t cutoff)
{
	struct compaction_plan plan = { .cutoff = cutoff };

	while (plan.expired < count && tables[plan.expired].newest_timestamp < cutoff)
		plan.expired++;
	for (plan.count = plan.expired; plan.count < at_least; plan.count++)
		plan.bytes += tables[plan.count].bytes;
	return plan;
}

struct compaction_plan plan_expiry(const struct table_info *tables, size_t count, uint64_t cutoff, uint64_t overdue)
{
	size_t through = count;

	while (through && tables[through - 1].oldest_timestamp >= overdue)
		through--;
	return plan_oldest(tables, count, through, cutoff);
}

struct compaction_plan plan_whole(const struct table_info *tables, size_t count, uint64_t cutoff)
{
	return plan_oldest(tables, count, count, cutoff);
}

size_t plan_outputs(const struct table_info *tables, size_t count, uint64_t largest, struct table_info *outputs_r)
{
	size_t outputs = 0;

	for (size_t i = 0; i < count; i++) {
		if (!outputs || outputs_r[outputs - 1].bytes + tables[i].bytes > largest)
			outputs_r[outputs++] = (struct table_info){ 0 };

		struct table_info *output = &outputs_r[outputs - 1];

		output->bytes += tables[i].bytes;
		output->keys += tables[i].keys;
		output->last_sequence = tables[i].last_sequence;
	}
	return outputs;
}
