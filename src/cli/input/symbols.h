/* Names the code in a module with libdw, loaded on first use so that the command runs without. */
#ifndef GPUSHIM_CLI_SYMBOLS_H
#define GPUSHIM_CLI_SYMBOLS_H

#include "report/sites.h"

/* Why no module can be opened, or NULL. */
const char *symbols_obstacle(void);

/* NULL, with *why in words that can follow its path, unless the file is the very one that ran. */
struct symbols *symbols_open(const struct site_module *module, const char **why);
void symbols_close(struct symbols *symbols);

/* Writes a frame for each function that is inlined at `place`, and one for the function itself.
 * Returns how many, from 1 to `room`. Their strings last until the close. */
size_t symbols_expand(struct symbols *symbols, struct site_frame place, struct site_frame *frames,
                      size_t room);

#endif
