/* Each thread's open ranges, and the calls that it makes inside them.
 *
 * A domain is named by a string that lasts, or NULL for the default one, and has a stack of its
 * own. These work before the library has started, since a range may open before CUDA does.
 */
#ifndef GPUSHIM_PROFILE_RANGES_H
#define GPUSHIM_PROFILE_RANGES_H

/* On one thread. Deeper ranges are matched with their pops, but not recorded. */
#define MOST_OPEN_RANGES 256

/* Both return the range's depth in its domain, from 0; or a negative number if there is none. */
int range_push(const char *domain, const char *name);
int range_pop(const char *domain);

#endif
