/* Calls all of gpushim.h, before any CUDA call. The tests build it as C and as C++. */
#include <gpushim.h>
#include <stdio.h>

int main(void)
{
    uint64_t value = 1, released = 1;
    int figure = gpushim_figure("forwarded.capture", &value), trim = gpushim_trim(&released);

    printf("%d %d %d %d %d %d\n", gpushim_active(), figure, trim, gpushim_reset_histograms(),
           gpushim_write_report("early.json"), gpushim_figure("no_such_figure", &value));
    return value != 0 || released != 0;
}
