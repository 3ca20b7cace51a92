// clock.h: the time now.
#pragma once

#include <stdint.h>

int64_t clock_steady_ms(void); // Never goes back; for timeouts and expiry within one process.
int64_t clock_epoch_ms(void);  // Since 1970, UTC.
// The steady time after a delay, or INT64_MAX if that is too far off to say.
int64_t clock_after_ms(int64_t delay_ms);
