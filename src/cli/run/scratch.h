/* Private folders under TMPDIR, for what is needed only while the command runs. */
#ifndef GPUSHIM_CLI_SCRATCH_H
#define GPUSHIM_CLI_SCRATCH_H

/* An absolute path, or NULL after a complaint. */
char *scratch_create(void);

/* Removes the folder with all that is in it, and frees the path. Takes NULL too. */
void scratch_remove(char *folder);

/* Copies the last lines of a program's saved messages to stderr. */
void scratch_show_end(const char *path);

#endif
