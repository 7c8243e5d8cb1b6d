#include "report/list.h"

#include <string.h>

void list_add_text(struct list *list, const char *item)
{
    size_t room = list->screen.columns - LIST_LABEL_COLUMNS - strlen(",");
    if (list->column > 0 && list->column + strlen(", ,") + text_columns(item, list->screen.utf8) <=
                                list->screen.columns) {
        text_add(list->out, ", ");
        list->column += strlen(", ");
    } else {
        text_printf(list->out, "%s%-*s", list->column ? ",\n" : "", LIST_LABEL_COLUMNS,
                    list->column ? "" : list->label);
        list->column = LIST_LABEL_COLUMNS;
    }
    list->column += text_add_printable(list->out, item, list->screen.utf8, room);
}

void list_add(struct list *list, const char *format, ...)
{
    char buffer[4 * WIDE_COLUMNS];
    struct text item = text_in(buffer, sizeof buffer);
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&item, format, arguments);
    va_end(arguments);
    list_add_text(list, item.data);
}

void list_next(struct list *list, const char *label)
{
    if (list->column > 0)
        text_add(list->out, "\n");
    list->label = label;
    list->column = 0;
}
