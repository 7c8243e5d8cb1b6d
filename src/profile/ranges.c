#include "profile/ranges.h"

#include "stats/roster.h"
#include "stats/stats.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct open_range {
    const char *domain;
    struct activity_row *row;
    uint64_t start_ns;
    struct row_total calls_before[ROW_COUNT];
};

struct stack {
    struct row_total calls[ROW_COUNT]; /* all that the thread has made inside any range */
    size_t count;
    size_t too_deep;
    struct open_range ranges[MOST_OPEN_RANGES];
};

static pthread_key_t stack_key;
static bool have_stack_key;

static void on_thread_end(void *stack)
{
    stats_total_into(NULL);
    free(stack);
}

static void create_key(void)
{
    have_stack_key = pthread_key_create(&stack_key, on_thread_end) == 0;
}

static struct stack *own_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    if (!have_stack_key)
        return NULL;
    struct stack *stack = pthread_getspecific(stack_key);
    if (stack)
        return stack;
    stack = malloc(sizeof *stack);
    if (!stack)
        return NULL;
    memset(stack, 0, offsetof(struct stack, ranges));
    if (pthread_setspecific(stack_key, stack) == 0)
        return stack;
    free(stack);
    return NULL;
}

static int depth_in(const struct stack *stack, const char *domain)
{
    size_t depth = stack->too_deep;
    for (size_t i = 0; i < stack->count; i++)
        depth += stack->ranges[i].domain == domain;
    return (int)depth;
}

static struct activity_row *row_of(const char *domain, const char *name)
{
    const char *other = section_words[SECTION_RANGES].other;
    char *joined;
    if (!domain || name == other)
        return roster_row(SECTION_RANGES, name);
    if (asprintf(&joined, "%s:%s", domain, name) < 0)
        return roster_row(SECTION_RANGES, other);
    struct activity_row *row = roster_row(SECTION_RANGES, joined);
    free(joined);
    return row;
}

int range_push(const char *domain, const char *name)
{
    struct stack *stack = own_stack();
    if (!stack)
        return -1;
    int depth = depth_in(stack, domain);
    if (stack->count == MOST_OPEN_RANGES) {
        stack->too_deep++;
        return depth;
    }
    struct open_range *range = &stack->ranges[stack->count++];
    range->domain = domain;
    range->row = row_of(domain, name);
    memcpy(range->calls_before, stack->calls, sizeof stack->calls);
    stats_total_into(stack->calls);
    range->start_ns = clock_now_ns();
    return depth;
}

static void close_range(struct stack *stack, size_t index, uint64_t end_ns)
{
    struct open_range *range = &stack->ranges[index];
    struct row_total inside[ROW_COUNT];
    for (int row = 0; row < ROW_COUNT; row++)
        inside[row] = (struct row_total){stack->calls[row].count - range->calls_before[row].count,
                                         stack->calls[row].ns - range->calls_before[row].ns};
    roster_add_range(range->row, end_ns - range->start_ns, inside);
    memmove(range, range + 1, (--stack->count - index) * sizeof *range);
    if (stack->count == 0)
        stats_total_into(NULL);
}

int range_pop(const char *domain)
{
    uint64_t end_ns = clock_now_ns();
    struct stack *stack = own_stack();
    if (!stack)
        return -1;
    if (stack->too_deep > 0) {
        stack->too_deep--;
        return depth_in(stack, domain);
    }
    for (size_t i = stack->count; i-- > 0;) {
        if (stack->ranges[i].domain != domain)
            continue;
        close_range(stack, i, end_ns);
        return depth_in(stack, domain);
    }
    return -1;
}
