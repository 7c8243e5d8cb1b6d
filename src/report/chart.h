/* Small bar charts of latencies, one above the other on a shared log axis. */
#ifndef GPUSHIM_REPORT_CHART_H
#define GPUSHIM_REPORT_CHART_H

#include "base/text.h"
#include "report/histogram.h"
#include "report/screen.h"

/* A chart is two lines high, and each line has a label. */
struct chart {
    const char *upper_label;
    const char *lower_label;
    const struct histogram *histogram; /* never empty */
};

/* Start-up, and a call that was made once, have no shape to show. */
bool chart_is_worthwhile(const char *kind, const struct histogram *histogram);

/* Adds nothing for no charts. */
void chart_write(struct text *out, const struct chart *charts, size_t count, struct screen screen);

#endif
