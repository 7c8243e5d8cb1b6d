/* Hands the driver's functions to the modules that call it. */
#ifndef GPUSHIM_HOOK_WIRING_H
#define GPUSHIM_HOOK_WIRING_H

void wiring_connect(void);

#endif
