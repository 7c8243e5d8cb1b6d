/* uthash as a guest may use it. It does not end the process when memory runs out: an item that
 * could not be added has a null `hh.tbl` instead. */
#ifndef GPUSHIM_BASE_HASH_H
#define GPUSHIM_BASE_HASH_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#endif
