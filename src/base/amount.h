// amount.h: counts, sizes and times as people read them. Use the result within the expression that
// makes it, as in log_info("%s", amount_count(n).text).
#pragma once

#include <stdint.h>

typedef struct {
    char text[64];
} Amount;

Amount amount_count(uint64_t count);                // 1,234,567
Amount amount_of(uint64_t count, const char *noun); // 1 row; 2,048 rows
Amount amount_bytes(uint64_t bytes);                // 512 B; 1.5 MB
Amount amount_duration(int64_t ms);                 // 12 ms; 3.4 s; 5 min 6 s; 7 h 8 min
