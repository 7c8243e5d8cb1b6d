/* File descriptors, as a guest in someone else's process may use them.
 *
 * Everything here is safe in a signal handler. A `visit` brackets work that makes system calls:
 * within it the thread cannot be cancelled, and afterwards errno is as it was.
 */
#ifndef GPUSHIM_BASE_IO_H
#define GPUSHIM_BASE_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct visit {
    int saved_errno;
    int cancel_state;
};

struct visit visit_begin(void);
void visit_end(struct visit visit);

/* What a descriptor led to at one time. The program may close it, and open something else there. */
struct io_file {
    bool open;
    dev_t device;
    ino_t inode;
};

struct io_file io_file_of(int fd);
bool io_still_leads_to(int fd, struct io_file file);

/* As open(), but closed on exec, and never 0, 1 or 2, which the program may still write to. */
int io_open(const char *path, int flags);

/* Writes everything, and returns 0 or an errno. Raises no signal, and gives up with ETIMEDOUT
 * on a pipe or terminal that takes nothing for two seconds. */
int io_write(int fd, const char *bytes, size_t length);

/* Reads until `buffer` is full or the file ends, adds a NUL, and returns the length. */
size_t io_read(int fd, char *buffer, size_t size);

/* The same from the start of a named file. One that cannot be read counts as empty. */
size_t io_read_file(const char *path, char *buffer, size_t size);

/* At least this long, whatever signals come. */
void io_sleep_ms(int milliseconds);

/* As strerror(), which may allocate and translate. */
const char *io_error_words(int error);

#endif
