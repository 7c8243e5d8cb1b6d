/* Labelled lists of items with commas between them, which wrap under their first item. */
#ifndef GPUSHIM_REPORT_LIST_H
#define GPUSHIM_REPORT_LIST_H

#include "base/text.h"
#include "report/screen.h"

#define LIST_LABEL_COLUMNS 11

struct list {
    struct text *out;
    struct screen screen;
    const char *label;
    size_t column; /* 0 until the first item, so that an empty list leaves no trace */
};

/* Ends the list, and starts another. */
void list_next(struct list *list, const char *label);

/* Items may be any text. One that is wider than the screen is cut. */
void list_add_text(struct list *list, const char *item);
void list_add(struct list *list, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
