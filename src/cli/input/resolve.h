/* Turns a record's call sites from modules and offsets into functions, files and lines. */
#ifndef GPUSHIM_CLI_RESOLVE_H
#define GPUSHIM_CLI_RESOLVE_H

#include "cli/input/record.h"

/* The record is sealed, before and after. `notes` gets a sentence on whatever stays unnamed. */
void resolve_sites(struct record *record, struct strings *notes);

#endif
