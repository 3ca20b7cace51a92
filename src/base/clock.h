// clock.h: the time now.
#pragma once

#include <stdint.h>

int64_t clock_steady_ms(void); // Never goes back; for timeouts and expiry within one process.
int64_t clock_epoch_ms(void);  // Since 1970, UTC.
